// A CPU thread's loop over a chunk, compiled for three instruction sets on x86-64.
#pragma once

#include <algorithm>
#include <cstddef>
#include <funnel/reduce/model.hpp>

namespace funnel::reduce {

template <Reduction R>
class ThreadObject {
 public:
  explicit ThreadObject(Cell<R>* cells) : cells_{cells} {}

  [[gnu::always_inline]] void update(std::size_t cell, Cell<R> value) {
    cells_[cell] = R::Combine::combine(cells_[cell], value);
  }

 private:
  Cell<R>* cells_;
};

template <Reduction R, typename T>
[[gnu::always_inline]] inline void reduce_rows(const R reduction, const Rows<T> rows,
                                               Cell<R>* __restrict cells) {
  if constexpr (TiledReduction<R>) {
    // Each tile passes over a block of rows while that is in the first-level cache.
    const std::size_t block = std::max<std::size_t>(16384 / rows.row_bytes(), 16);
    const std::size_t tiles = reduction.cells() / R::kTileCells;
    for (std::size_t begin = 0; begin < rows.count; begin += block) {
      const std::size_t end = std::min(begin + block, rows.count);
      for (std::size_t tile = 0; tile < tiles; ++tile) {
        Tile<R> object{tile, cells};
        for (std::size_t i = begin; i < end; ++i) {
          [[clang::always_inline]] reduction(rows[i], object);
        }
        object.store(cells);
      }
    }
  } else {
    ThreadObject<R> object{cells};
    for (std::size_t i = 0; i < rows.count; ++i) {
      [[clang::always_inline]] reduction(rows[i], object);
    }
  }
}

// Clang cannot clone a template, and only a compiler for x86-64 knows of these features.
#if defined(__NVPTX__) || !defined(__x86_64__)
#define FUNNEL_WITH_FEATURES(list)
#define FUNNEL_CPU_HAS(feature) false
#else
#define FUNNEL_WITH_FEATURES(list) [[gnu::target(list)]]
#define FUNNEL_CPU_HAS(feature) (__builtin_cpu_supports(feature) != 0)
#endif

template <Reduction R, typename T>
FUNNEL_WITH_FEATURES("avx512f,avx512vl,avx512dq,fma")
void reduce_with_avx512(const R& reduction, Rows<T> rows, Cell<R>* cells) {
  reduce_rows(reduction, rows, cells);
}

template <Reduction R, typename T>
FUNNEL_WITH_FEATURES("avx2,fma")
void reduce_with_avx2(const R& reduction, Rows<T> rows, Cell<R>* cells) {
  reduce_rows(reduction, rows, cells);
}

template <Reduction R, typename T>
void reduce_on_cpu(const R& reduction, Rows<T> rows, Cell<R>* cells) {
  if (FUNNEL_CPU_HAS("avx512vl") && FUNNEL_CPU_HAS("avx512dq")) {
    reduce_with_avx512(reduction, rows, cells);
  } else if (FUNNEL_CPU_HAS("avx2") && FUNNEL_CPU_HAS("fma")) {
    reduce_with_avx2(reduction, rows, cells);
  } else {
    reduce_rows(reduction, rows, cells);
  }
}

#undef FUNNEL_WITH_FEATURES
#undef FUNNEL_CPU_HAS

}  // namespace funnel::reduce
