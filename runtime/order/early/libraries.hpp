// Tells loaded libraries apart by their part in a GPU program.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/loaded_object.hpp"

namespace funnel::order {

enum class Library : std::uint8_t {
  funnel,  ///< Funnel's runtime, and its library of kernels.
  driver,  ///< NVIDIA's driver, and CUPTI.
  cudart,  ///< The shared CUDA runtime.
  libomp,
  offload,   ///< libomptarget and libLLVM.
  mpi,       ///< An MPI library, or one of its transports.
  standard,  ///< The C and C++ libraries, which work for their callers.
  other,     ///< The executable, and every library that is not known.
};

/// It neither allocates nor locks, so a signal handler may call it.
[[nodiscard]] Library library_of(const LoadedObject& object);

/// These take a file's path, or its name alone.
[[nodiscard]] bool is_cuda_driver(std::string_view file);
[[nodiscard]] bool is_cudart(std::string_view file);
/// jemalloc, TCMalloc, mimalloc and their like have "malloc" in their names.
[[nodiscard]] bool is_allocator(std::string_view file);

}  // namespace funnel::order
