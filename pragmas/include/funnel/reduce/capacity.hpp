// What a device has to offer, which OpenMP has no routine for.
#pragma once

#include <dlfcn.h>
#include <omp.h>

#include <cstddef>
#include <cstdlib>
#include <funnel/funnel.hpp>
#include <funnel/lane.hpp>
#include <stdexcept>
#include <string>

namespace funnel::reduce {

struct Capacity {
  std::size_t free_bytes;
  std::size_t multiprocessors;
};

template <typename... Arguments>
void ask_driver(const char* name, Arguments... arguments) {
  static auto* const library = dlopen("libcuda.so.1", RTLD_NOW);
  auto* const function =
      reinterpret_cast<int (*)(Arguments...)>(library != nullptr ? dlsym(library, name) : nullptr);
  const int status = function != nullptr ? function(arguments...) : -1;
  if (status != 0) {
    throw std::runtime_error{std::string{name} + " failed with status " + std::to_string(status) +
                             "; check the GPU with nvidia-smi, or reduce on the CPUs alone"};
  }
}

inline Capacity capacity_of(int device) {
  // libomptarget starts a device at its first use.
  omp_target_free(omp_target_alloc(1, device), device);
  if (driver_kind() != DriverKind::nvidia) {
    const char* const mebibytes = std::getenv("FUNNEL_EMULATOR_MEMORY");
    const bool is_set = mebibytes != nullptr && *mebibytes != '\0';
    return {(is_set ? std::strtoull(mebibytes, nullptr, 10) : 8192) << 20U, 1};
  }
  constexpr int kMultiprocessorCount = 16;
  omp_interop_t interop = lane(device);
  auto* context = omp_get_interop_ptr(interop, omp_ipr_device_context, nullptr);
  const auto handle = static_cast<int>(omp_get_interop_int(interop, omp_ipr_device, nullptr));
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  int multiprocessors = 0;
  ask_driver("cuDeviceGetAttribute", &multiprocessors, kMultiprocessorCount, handle);
  ask_driver("cuCtxPushCurrent_v2", context);
  ask_driver("cuMemGetInfo_v2", &free_bytes, &total_bytes);
  ask_driver("cuCtxPopCurrent_v2", &context);
  return {free_bytes, static_cast<std::size_t>(multiprocessors)};
}

}  // namespace funnel::reduce
