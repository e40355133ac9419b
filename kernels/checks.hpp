// Each of these throws std::invalid_argument, with the call's sizes, if its arguments are wrong.
#pragma once

#include <funnel/kernels/convolve.hpp>
#include <funnel/kernels/correlate.hpp>
#include <funnel/kernels/fma.hpp>
#include <stdexcept>
#include <string>

namespace funnel::kernels {

inline std::string text(Size2 size) {
  return std::to_string(size.rows) + " x " + std::to_string(size.columns);
}

inline void check_fma(const double* values, std::size_t count, int iterations) {
  if (const char* fault = fma_fault(values, count, iterations)) {
    throw std::invalid_argument{"funnel::fma of " + std::to_string(count) + " values for " +
                                std::to_string(iterations) + " iterations: " + fault};
  }
}

template <Real T>
void check_convolve(const T* input, const T* output, Size2 size, const T* filter, Size2 taps) {
  if (const char* fault = convolve_fault(input, output, size, filter, taps)) {
    throw std::invalid_argument{"funnel::convolve of " + text(size) + " with a filter of " +
                                text(taps) + ": " + fault};
  }
}

inline void check_correlate(const double* regions, const double* templates, const Search& search,
                            const Match* best) {
  if (const char* fault = correlate_fault(regions, templates, search, best)) {
    throw std::invalid_argument{"funnel::correlate of " + text(search.region) + " with " +
                                std::to_string(search.templates) + " templates of " +
                                text(search.pattern) + ": " + fault};
  }
}

}  // namespace funnel::kernels
