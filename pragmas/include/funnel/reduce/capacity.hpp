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

/// LLVM counts its devices even when OMP_TARGET_OFFLOAD sends every region to the host.
inline bool runs_regions(int device) {
  if (device < 0 || device >= omp_get_num_devices()) return false;
  int is_host = 1;
#pragma omp target device(device) map(from : is_host)
  is_host = omp_is_initial_device();
  return is_host == 0;
}

/// Of a device that has run a region.
inline Capacity capacity_of(int device) {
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
