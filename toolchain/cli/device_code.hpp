// The device code in a program, a library, an object file, a fatbin or a cubin.
#pragma once

#include <string>
#include <vector>

#include "libraries.hpp"

namespace funnel::cli {

struct Cubin {
  unsigned architecture = 0;
  std::string bytes;

  [[nodiscard]] llvm::Image image() const { return std::as_bytes(std::span{bytes}); }
  /// Machine code runs on its own architecture, and on later ones of the same generation.
  [[nodiscard]] bool runs_on(unsigned gpu) const {
    return gpu / 10 == architecture / 10 && gpu >= architecture;
  }
  /// Those that only run the constructors and destructors of variables do not count.
  [[nodiscard]] bool has_kernels() const;
  /// Whether CUDA 13 or newer has built it. Older drivers refuse it then.
  [[nodiscard]] bool is_from_cuda_13() const;
};

struct DeviceCode {
  fs::path file;
  std::vector<Cubin> cubins{};
  /// Code that is only compiled when it is linked or run.
  bool has_bitcode = false;
  bool has_ptx = false;
  /// Whether clang has embedded code for an NVIDIA GPU. It does so even without a target region.
  bool has_openmp_image = false;
  bool has_regions = false;
  /// Whether nvcc has embedded code.
  bool has_cuda = false;
  /// Whether the emulator has an image of all its target regions.
  bool can_be_emulated = false;
};

/// Unpacking the CUDA kernels of NVIDIA's libraries would take long.
enum class CudaKernels : bool { skipped, read };

/// Throws an Error if the file cannot be read as any of those.
[[nodiscard]] DeviceCode device_code_of(const fs::path& file, CudaKernels cuda);
/// That of each library that was found, without its CUDA kernels.
[[nodiscard]] std::vector<DeviceCode> device_code_of(const Libraries& libraries);

/// Such as "sm_80, sm_90".
[[nodiscard]] std::string architectures_of(const std::vector<Cubin>& cubins);

/// Why a program has no kernels, and what to do about it.
struct NoKernels {
  std::string cause;
  std::string remedy;
};
[[nodiscard]] NoKernels why_no_kernels(const DeviceCode& program);

/// What a block of a kernel needs.
struct Kernel {
  std::string name;
  int threads = 0;
  int registers = 0;
  int shared_bytes = 0;
  int barriers = 1;
  /// How many of its blocks are wanted on each SM.
  int blocks = 1;
};

/// Their `threads` are libomptarget's usual choice, the launch bounds, or else 256.
[[nodiscard]] std::vector<Kernel> kernels_in(const Cubin& cubin);

}  // namespace funnel::cli
