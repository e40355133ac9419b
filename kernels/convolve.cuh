// Convolution on the GPU. A block copies a tile of the input and its halo to shared memory.
#pragma once

#include <cstdint>
#include <funnel/kernels/convolve.hpp>

#include "async_copy.cuh"

namespace funnel::kernels {

/// The widest access of a thread.
template <Real T>
struct alignas(16) Vector {
  static constexpr unsigned kLanes = 16 / sizeof(T);

  T lanes[kLanes];
};

/// A block has `Across` x `Down` threads. Each writes `Rows` neighbouring rows of `Repeats` units,
/// `Across` units apart. A unit is a vector for a small filter, and otherwise an element.
template <unsigned Across, unsigned Down, unsigned Repeats, unsigned Rows>
struct Tiling {
  static constexpr unsigned kAcross = Across;
  static constexpr unsigned kRepeats = Repeats;
  static constexpr unsigned kRows = Rows;
  static constexpr unsigned kThreads = Across * Down;
  static constexpr unsigned kWidth = Across * Repeats;
  static constexpr unsigned kHeight = Down * Rows;
};

/// Before the first row or column, an index wraps round to beyond the last.
struct Corner {
  std::size_t row;
  std::size_t column;
};

/// Blocks take the tiles row by row. They are counted in x alone, since y ends at 65535.
template <unsigned Height, unsigned Width>
__device__ __forceinline__ Corner corner_of_tile(Size2 size) {
  const auto across = static_cast<unsigned>(divide_up(size.columns, Width));
  return {std::size_t{blockIdx.x / across} * Height, std::size_t{blockIdx.x % across} * Width};
}

/// Copies element `index` of a tile whose rows have `width` units. What lies outside is zero.
template <typename Unit>
__device__ __forceinline__ void fetch(Unit* tile, unsigned index, unsigned width, const Unit* input,
                                      Size2 size, Corner corner) {
  const std::size_t y = corner.row + index / width;
  const std::size_t x = corner.column + index % width;
  if (y < size.rows && x < size.columns) {
    start_copy(tile + index, input + y * size.columns + x);
  } else {
    tile[index] = Unit{};
  }
}

template <Real T>
__device__ __forceinline__ void store(T* output, Size2 size, Corner at, const Vector<T>& sums,
                                      bool is_aligned) {
  if (at.row >= size.rows || at.column >= size.columns) return;
  T* const first = output + at.row * size.columns + at.column;
  if (is_aligned) {
    *reinterpret_cast<Vector<T>*>(first) = sums;
    return;
  }
  FUNNEL_UNROLL
  for (unsigned lane = 0; lane < Vector<T>::kLanes; ++lane) {
    if (at.column + lane < size.columns) first[lane] = sums.lanes[lane];
  }
}

/// Whether every row is made of whole, aligned vectors.
template <Real T>
__device__ __forceinline__ bool has_vectors(const T* array, Size2 size) {
  return reinterpret_cast<std::uintptr_t>(array) % sizeof(Vector<T>) == 0 &&
         size.columns % Vector<T>::kLanes == 0;
}

/// Adds one row of the filter. `window` starts `Skip` elements before the first one that it needs.
template <unsigned Skip, unsigned Taps, Real T>
__device__ __forceinline__ void add_row(Vector<T>& sums, const T* weights,
                                        const Vector<T>* window) {
  constexpr unsigned kLanes = Vector<T>::kLanes;
  FUNNEL_UNROLL
  for (unsigned j = 0; j < Taps; ++j) {
    FUNNEL_UNROLL
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const unsigned x = Skip + j + lane;
      sums.lanes[lane] = fused(weights[j], window[x / kLanes].lanes[x % kLanes], sums.lanes[lane]);
    }
  }
}

/// For a filter of odd sides that fits in registers. A thread reads each row of its patch once, and
/// adds it to every output row that it touches.
template <Real T, unsigned TapRows, unsigned TapColumns, typename Tiles>
__global__ void __launch_bounds__(Tiles::kThreads)
    convolve_small(const T* input, T* output, Size2 size, const T* filter, Size2 /*taps*/) {
  constexpr unsigned kLanes = Vector<T>::kLanes;
  constexpr unsigned kTaps = TapRows * TapColumns;
  constexpr unsigned kHalo = (TapColumns / 2 + kLanes - 1) / kLanes;
  constexpr unsigned kPitch = Tiles::kWidth + 2 * kHalo;
  constexpr unsigned kVectors = (Tiles::kHeight + TapRows - 1) * kPitch;
  static_assert(kTaps <= Tiles::kThreads);
  __shared__ Vector<T> tile[kVectors];
  alignas(16) __shared__ T reversed[kTaps];

  const Corner corner = corner_of_tile<Tiles::kHeight, Tiles::kWidth * kLanes>(size);
  const std::size_t top = corner.row - TapRows / 2;
  if (has_vectors(input, size)) {
    FUNNEL_UNROLL
    for (unsigned first = 0; first < kVectors; first += Tiles::kThreads) {
      if (first + Tiles::kThreads > kVectors && first + threadIdx.x >= kVectors) break;
      fetch(tile, first + threadIdx.x, kPitch, reinterpret_cast<const Vector<T>*>(input),
            {size.rows, size.columns / kLanes}, {top, corner.column / kLanes - kHalo});
    }
  } else {
    for (unsigned i = threadIdx.x; i < kVectors * kLanes; i += Tiles::kThreads) {
      fetch(reinterpret_cast<T*>(tile), i, kPitch * kLanes, input, size,
            {top, corner.column - kHalo * kLanes});
    }
  }
  if (threadIdx.x < kTaps) start_copy(reversed + threadIdx.x, filter + (kTaps - 1 - threadIdx.x));
  finish_copies();

  T weights[kTaps];
  FUNNEL_UNROLL
  for (unsigned i = 0; i < kTaps; ++i) weights[i] = reversed[i];
  const bool is_aligned = has_vectors(output, size);
  const unsigned y = threadIdx.x / Tiles::kAcross * Tiles::kRows;
  FUNNEL_UNROLL
  for (unsigned repeat = 0; repeat < Tiles::kRepeats; ++repeat) {
    const unsigned x = threadIdx.x % Tiles::kAcross + repeat * Tiles::kAcross;
    Vector<T> sums[Tiles::kRows]{};
    FUNNEL_UNROLL
    for (unsigned row = 0; row < Tiles::kRows + TapRows - 1; ++row) {
      Vector<T> window[2 * kHalo + 1];
      FUNNEL_UNROLL
      for (unsigned i = 0; i <= 2 * kHalo; ++i) window[i] = tile[(y + row) * kPitch + x + i];
      FUNNEL_UNROLL
      for (unsigned i = 0; i < TapRows; ++i) {
        if (row - i >= Tiles::kRows) continue;
        add_row<kHalo * kLanes - TapColumns / 2, TapColumns>(sums[row - i],
                                                             weights + i * TapColumns, window);
      }
      if (const unsigned done = row - (TapRows - 1); done < Tiles::kRows) {
        store(output, size, {corner.row + y + done, corner.column + x * kLanes}, sums[done],
              is_aligned);
      }
    }
  }
}

/// Adds a part of the filter to a thread's sums. `patch` is the first element that it needs.
template <typename Tiles, Real T>
__device__ __forceinline__ void add_part(T (&sums)[Tiles::kRows][Tiles::kRepeats], const T* patch,
                                         unsigned pitch, const T* weights, unsigned rows,
                                         unsigned columns) {
  for (unsigned i = 0; i < rows; ++i) {
    for (unsigned j = 0; j < columns; ++j) {
      const T weight = weights[i * columns + j];
      FUNNEL_UNROLL
      for (unsigned row = 0; row < Tiles::kRows; ++row) {
        FUNNEL_UNROLL
        for (unsigned repeat = 0; repeat < Tiles::kRepeats; ++repeat) {
          const T value = patch[(i + row) * pitch + j + repeat * Tiles::kAcross];
          sums[row][repeat] = fused(weight, value, sums[row][repeat]);
        }
      }
    }
  }
}

/// For any filter, which it takes in parts of at most `PartRows` x `PartColumns`. A filter that is
/// wider goes one row at a time, to keep the order of the sum.
template <Real T, unsigned PartRows, unsigned PartColumns, typename Tiles>
__global__ void __launch_bounds__(Tiles::kThreads)
    convolve_any(const T* input, T* output, Size2 size, const T* filter, Size2 taps) {
  __shared__ T tile[(Tiles::kHeight + PartRows - 1) * (Tiles::kWidth + PartColumns - 1)];
  __shared__ T reversed[PartRows * PartColumns];

  const Corner corner = corner_of_tile<Tiles::kHeight, Tiles::kWidth>(size);
  const unsigned y = threadIdx.x / Tiles::kAcross * Tiles::kRows;
  const unsigned x = threadIdx.x % Tiles::kAcross;
  const unsigned step = taps.columns <= PartColumns ? PartRows : 1;
  T sums[Tiles::kRows][Tiles::kRepeats]{};
  for (std::size_t i = 0; i < taps.rows; i += step) {
    for (std::size_t j = 0; j < taps.columns; j += PartColumns) {
      const auto rows = static_cast<unsigned>(least(taps.rows - i, step));
      const auto columns = static_cast<unsigned>(least(taps.columns - j, PartColumns));
      const unsigned pitch = Tiles::kWidth + columns - 1;
      const Corner from{corner.row + i - taps.rows / 2, corner.column + j - taps.columns / 2};
      for (unsigned k = threadIdx.x; k < (Tiles::kHeight + rows - 1) * pitch;
           k += Tiles::kThreads) {
        fetch(tile, k, pitch, input, size, from);
      }
      const T* const last = filter + (taps.count() - 1 - i * taps.columns - j);
      for (unsigned k = threadIdx.x; k < rows * columns; k += Tiles::kThreads) {
        start_copy(reversed + k, last - k);
      }
      finish_copies();
      add_part<Tiles>(sums, tile + y * pitch + x, pitch, reversed, rows, columns);
      __syncthreads();
    }
  }
  FUNNEL_UNROLL
  for (unsigned row = 0; row < Tiles::kRows; ++row) {
    FUNNEL_UNROLL
    for (unsigned repeat = 0; repeat < Tiles::kRepeats; ++repeat) {
      const Corner at{corner.row + y + row, corner.column + x + repeat * Tiles::kAcross};
      if (at.row < size.rows && at.column < size.columns) {
        output[at.row * size.columns + at.column] = sums[row][repeat];
      }
    }
  }
}

}  // namespace funnel::kernels
