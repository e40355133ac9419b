// Convolution on the GPU. A block copies a tile of the input and its halo to shared memory.
#pragma once

#include <cstdint>
#include <funnel/kernels/convolve.hpp>

#include "copies.cuh"

namespace funnel::kernels {

/// The widest access of a thread.
template <Real T>
struct alignas(16) Vector {
  static constexpr unsigned kElements = 16 / sizeof(T);

  T elements[kElements];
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

/// Those of a tile's rows, or columns, that lie within the array.
struct Inside {
  __device__ __forceinline__ Inside(std::size_t start, unsigned tile, std::size_t array) {
    const auto clamp = [tile](std::size_t n) {
      return static_cast<std::ptrdiff_t>(n) < 0 ? 0 : static_cast<unsigned>(least(n, tile));
    };
    first = clamp(0 - start);
    count = clamp(array - start) - first;
  }

  [[nodiscard]] __device__ __forceinline__ bool has(unsigned index) const {
    return index - first < count;
  }

  unsigned first;
  unsigned count;
};

/// Starts the block's copy of `height` x `width` units. What lies outside the input is zero.
template <unsigned Threads, unsigned Unroll, typename Unit>
__device__ __forceinline__ void fetch(Unit* tile, unsigned height, unsigned width,
                                      const Unit* input, Size2 size, Corner corner) {
  const Inside rows{corner.row, height, size.rows};
  const Inside columns{corner.column, width, size.columns};
  const std::size_t origin = corner.row * size.columns + corner.column;
  const auto copy = [&](unsigned i) {
    start_copy(tile + i, input + (origin + i / width * size.columns + i % width));
  };
  const unsigned units = height * width;
  if (rows.count == height && columns.count == width) {
#pragma unroll Unroll
    for (unsigned round = 0; round < units / Threads; ++round) copy(round * Threads + threadIdx.x);
    if (threadIdx.x < units % Threads) copy(units / Threads * Threads + threadIdx.x);
    return;
  }
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < units; i += Threads) {
    if (rows.has(i / width) && columns.has(i % width)) {
      copy(i);
    } else {
      tile[i] = Unit{};
    }
  }
}

/// Stores the first `elements` sums. If the rows are made of vectors, that is all or none of them.
template <bool Aligned, Real T>
__device__ __forceinline__ void store(T* output, std::size_t index, const Vector<T>& sums,
                                      unsigned elements) {
  if constexpr (Aligned) {
    if (elements != 0) store_whole(reinterpret_cast<Vector<T>*>(output + index), sums);
  } else {
    FUNNEL_UNROLL
    for (unsigned element = 0; element < Vector<T>::kElements; ++element) {
      if (element < elements) output[index + element] = sums.elements[element];
    }
  }
}

/// Whether every row is made of whole, aligned vectors.
template <Real T>
__device__ __forceinline__ bool has_vectors(const T* array, Size2 size) {
  return reinterpret_cast<std::uintptr_t>(array) % sizeof(Vector<T>) == 0 &&
         size.columns % Vector<T>::kElements == 0;
}

/// Adds one row of the filter. `window` starts `Skip` elements before the first one that it needs.
template <unsigned Skip, unsigned Taps, Real T>
__device__ __forceinline__ void add_row(Vector<T>& sums, const T* weights,
                                        const Vector<T>* window) {
  constexpr unsigned kElements = Vector<T>::kElements;
  FUNNEL_UNROLL
  for (unsigned j = 0; j < Taps; ++j) {
    FUNNEL_UNROLL
    for (unsigned element = 0; element < kElements; ++element) {
      const unsigned x = Skip + j + element;
      sums.elements[element] =
          fused(weights[j], window[x / kElements].elements[x % kElements], sums.elements[element]);
    }
  }
}

/// The shared tile for a filter of odd sides that fits in registers, counted in vectors.
template <Real T, unsigned TapRows, unsigned TapColumns, typename Tiles>
struct SmallTile {
  static constexpr unsigned kElements = Vector<T>::kElements;
  static constexpr unsigned kTaps = TapRows * TapColumns;
  static constexpr unsigned kHalo = (TapColumns / 2 + kElements - 1) / kElements;
  static constexpr unsigned kPitch = Tiles::kWidth + 2 * kHalo;
  static constexpr unsigned kHeight = Tiles::kHeight + TapRows - 1;
  static_assert(kTaps <= Tiles::kThreads);

  __device__ __forceinline__ void load(const T* input, Size2 size, const T* filter, Corner corner) {
    const std::size_t top = corner.row - TapRows / 2;
    if (has_vectors(input, size)) {
      fetch<Tiles::kThreads, kHeight * kPitch>(
          vectors, kHeight, kPitch, reinterpret_cast<const Vector<T>*>(input),
          {size.rows, size.columns / kElements}, {top, corner.column / kElements - kHalo});
    } else {
      fetch<Tiles::kThreads, 4>(reinterpret_cast<T*>(vectors), kHeight, kPitch * kElements, input,
                                size, {top, corner.column - kHalo * kElements});
    }
    if (threadIdx.x < kTaps) start_copy(reversed + threadIdx.x, filter + (kTaps - 1 - threadIdx.x));
    finish_copies();
  }

  /// A thread reads each row of its patch once, and adds it to every output row that it touches.
  template <bool Aligned>
  __device__ __forceinline__ void write(T* output, Size2 size, Corner corner) const {
    T weights[kTaps];
    FUNNEL_UNROLL
    for (unsigned i = 0; i < kTaps; ++i) weights[i] = reversed[i];
    const unsigned y = threadIdx.x / Tiles::kAcross * Tiles::kRows;
    const unsigned rows = Inside{corner.row + y, Tiles::kRows, size.rows}.count;
    FUNNEL_UNROLL
    for (unsigned repeat = 0; repeat < Tiles::kRepeats; ++repeat) {
      const unsigned x = threadIdx.x % Tiles::kAcross + repeat * Tiles::kAcross;
      const std::size_t column = corner.column + x * kElements;
      const unsigned elements = Inside{column, kElements, size.columns}.count;
      const std::size_t first = (corner.row + y) * size.columns + column;
      Vector<T> sums[Tiles::kRows]{};
      FUNNEL_UNROLL
      for (unsigned row = 0; row < Tiles::kRows + TapRows - 1; ++row) {
        Vector<T> window[2 * kHalo + 1];
        FUNNEL_UNROLL
        for (unsigned i = 0; i <= 2 * kHalo; ++i) window[i] = vectors[(y + row) * kPitch + x + i];
        FUNNEL_UNROLL
        for (unsigned i = 0; i < TapRows; ++i) {
          if (row - i >= Tiles::kRows) continue;
          add_row<kHalo * kElements - TapColumns / 2, TapColumns>(sums[row - i],
                                                                  weights + i * TapColumns, window);
        }
        if (const unsigned done = row - (TapRows - 1); done < Tiles::kRows) {
          store<Aligned>(output, first + done * size.columns, sums[done],
                         done < rows ? elements : 0);
        }
      }
    }
  }

  Vector<T> vectors[kHeight * kPitch];
  T reversed[kTaps];
};

template <Real T, unsigned TapRows, unsigned TapColumns, typename Tiles>
__global__ void __launch_bounds__(Tiles::kThreads)
    convolve_small(const T* input, T* output, Size2 size, const T* filter, Size2 /*taps*/) {
  __shared__ SmallTile<T, TapRows, TapColumns, Tiles> tile;
  const Corner corner = corner_of_tile<Tiles::kHeight, Tiles::kWidth * Vector<T>::kElements>(size);
  tile.load(input, size, filter, corner);
  if (has_vectors(output, size)) {
    tile.template write<true>(output, size, corner);
  } else {
    tile.template write<false>(output, size, corner);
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
      fetch<Tiles::kThreads, 1>(tile, Tiles::kHeight + rows - 1, pitch, input, size, from);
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
