// What the benchmarks that mix OpenMP with raw CUDA share.
#pragma once

#include <omp.h>

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "cuda/cuda.hpp"
#include "device.hpp"

namespace funnel::bench {

/// Has libomptarget start device 0 before raw CUDA does, as in any OpenMP program.
inline void start_device() {
  if (omp_get_num_devices() == 0)
    throw std::runtime_error{"no offload device; unset OMP_TARGET_OFFLOAD"};
  omp_set_default_device(0);
  omp_target_free(omp_target_alloc(1, 0), 0);
  if (on_gpu()) cuda::use_primary_context();
}

inline std::size_t multiprocessors(std::size_t on_emulator = 2) {
  if (!on_gpu()) return on_emulator;
  return static_cast<std::size_t>(cuda::device_attribute(cudaDevAttrMultiProcessorCount));
}

inline void wait_for_tasks() {
#pragma omp taskwait
}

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

/// Mapped memory, whose host side costs nothing until it is touched.
template <typename T>
class Mapped {
 public:
  explicit Mapped(std::size_t count)
      : count_{count}, host_{std::make_unique_for_overwrite<T[]>(count)} {
    [[maybe_unused]] T* const all = data();
#pragma omp target enter data map(alloc : all[0 : count_])
  }

  ~Mapped() {
    [[maybe_unused]] T* const all = data();
#pragma omp target exit data map(delete : all[0 : count_])
  }

  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;

  [[nodiscard]] T* data() const { return host_.get(); }
  [[nodiscard]] T* on_device() const { return static_cast<T*>(omp_get_mapped_ptr(data(), 0)); }

  void upload() const {
    [[maybe_unused]] T* const all = data();
#pragma omp target update to(all[0 : count_])
  }

  void download() const {
    [[maybe_unused]] T* const all = data();
#pragma omp target update from(all[0 : count_])
  }

 private:
  std::size_t count_;
  std::unique_ptr<T[]> host_;
};

}  // namespace funnel::bench
