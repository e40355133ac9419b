// The CPU bodies. On x86-64 each is compiled for three instruction sets, and the loader picks one.
// Every AArch64 processor has vectors with FMA.
#include "checks.hpp"

#ifdef __x86_64__
#define FUNNEL_CLONED [[gnu::target_clones("avx512f", "fma", "default")]]
#else
#define FUNNEL_CLONED
#endif

namespace funnel::cpu {
namespace {

FUNNEL_CLONED void run_fma(double* values, std::size_t count, int iterations, double r, double s) {
  constexpr int kElements = 16;
  std::size_t i = 0;
  for (; i + kElements <= count; i += kElements)
    kernels::fma_values<kElements>(values + i, iterations, r, s);
  for (; i < count; ++i) kernels::fma_values<1>(values + i, iterations, r, s);
}

template <Real T>
FUNNEL_PORTABLE void convolve_rows(const T* input, T* output, Size2 size, const T* filter,
                                   Size2 taps) {
  constexpr unsigned kElements = 256 / sizeof(T);
  const std::size_t before = taps.columns / 2;
  const std::size_t after = (taps.columns - 1) / 2;
  // The columns whose filter stays within the row, if they fill a span.
  const std::size_t end = size.columns >= before + kElements + after ? size.columns - after : 0;
  for (std::size_t row = 0; row < size.rows; ++row) {
    for (std::size_t column = 0; column < size.columns;) {
      if (column >= before && column < end) {
        column = kernels::least(column, end - kElements);
        kernels::convolve_span<kElements>(input, output, size, filter, taps, row, column);
        column += kElements;
      } else {
        kernels::convolve_span<1>(input, output, size, filter, taps, row, column++);
      }
    }
  }
}

// Clang cannot clone a template.
FUNNEL_CLONED void run_convolve(const float* input, float* output, Size2 size, const float* filter,
                                Size2 taps) {
  convolve_rows(input, output, size, filter, taps);
}

FUNNEL_CLONED void run_convolve(const double* input, double* output, Size2 size,
                                const double* filter, Size2 taps) {
  convolve_rows(input, output, size, filter, taps);
}

FUNNEL_CLONED Match run_correlate(const double* region, const double* templates,
                                  const kernels::Search& search) {
  // The sums fill twelve of AVX's sixteen registers.
  constexpr unsigned kGroup = 6;
  constexpr unsigned kElements = 8;
  const Size2 offsets = search.offsets();
  Match best = kernels::no_match();
  for (std::size_t id = 0; id < search.templates; id += kGroup) {
    for (std::size_t dv = 0; dv < offsets.rows; ++dv) {
      std::size_t dw = 0;
      for (; dw + kElements <= offsets.columns; dw += kElements) {
        kernels::match_span<kGroup, kElements>(region, templates, search, id, dv, dw, best);
      }
      for (; dw < offsets.columns; ++dw) {
        kernels::match_span<kGroup, 1>(region, templates, search, id, dv, dw, best);
      }
    }
  }
  return best;
}

}  // namespace

void fma(double* values, std::size_t count, int iterations, double r, double s) {
  kernels::check_fma(values, count, iterations);
  run_fma(values, count, iterations, r, s);
}

void convolve(const float* input, float* output, Size2 size, const float* filter, Size2 taps) {
  kernels::check_convolve(input, output, size, filter, taps);
  if (size.count() != 0) run_convolve(input, output, size, filter, taps);
}

void convolve(const double* input, double* output, Size2 size, const double* filter, Size2 taps) {
  kernels::check_convolve(input, output, size, filter, taps);
  if (size.count() != 0) run_convolve(input, output, size, filter, taps);
}

void correlate(const double* regions, Size2 region_size, std::size_t region_count,
               const double* templates, Size2 template_size, std::size_t template_count,
               Match* best) {
  const kernels::Search search{region_size, region_count, template_size, template_count};
  kernels::check_correlate(regions, templates, search, best);
  for (std::size_t i = 0; i < region_count; ++i) {
    best[i] = run_correlate(regions + i * region_size.count(), templates, search);
  }
}

void correlate(const double* region, Size2 region_size, const double* templates,
               Size2 template_size, std::size_t template_count, Match* best) {
  cpu::correlate(region, region_size, 1, templates, template_size, template_count, best);
}

}  // namespace funnel::cpu
