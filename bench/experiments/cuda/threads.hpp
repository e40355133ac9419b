#pragma once

#include <omp.h>

#include <cstddef>
#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

namespace funnel::bench {

/// Calls `body(thread)` on each thread of a team of exactly `count`, and passes an exception on.
template <typename Body>
void on_threads(std::size_t count, const Body& body) {
  std::vector<std::exception_ptr> errors(count);
  const auto wanted = static_cast<int>(count);
#pragma omp parallel num_threads(wanted)
  {
    const auto thread = static_cast<std::size_t>(omp_get_thread_num());
    try {
      if (omp_get_num_threads() != wanted) {
        throw std::runtime_error{"OpenMP gave fewer than " + std::to_string(count) +
                                 " threads; unset OMP_THREAD_LIMIT and OMP_DYNAMIC"};
      }
      body(thread);
    } catch (...) {
      errors[thread] = std::current_exception();
    }
  }
  for (const auto& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace funnel::bench
