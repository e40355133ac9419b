// The device code in a program, a library, an object file, a fatbin or a cubin.
#pragma once

#include <string>
#include <vector>

#include "files.hpp"

namespace funnel::cli {

struct Cubin {
  unsigned architecture = 0;
  /// Whether clang embedded it for libomptarget.
  bool openmp = false;
  std::string bytes;

  /// Machine code runs on its own architecture, and on later ones of the same generation.
  [[nodiscard]] bool runs_on(unsigned gpu) const {
    return gpu / 10 == architecture / 10 && gpu >= architecture;
  }
  /// Whether CUDA 13 or newer has built it. Older drivers refuse it then.
  [[nodiscard]] bool is_from_cuda_13() const;
};

struct DeviceCode {
  std::vector<Cubin> cubins;
  /// Code that is only compiled when it is linked or run.
  bool has_bitcode = false;
  bool has_ptx = false;
  bool has_emulator_image = false;

  /// Such as "sm_80, sm_90".
  [[nodiscard]] std::string architectures() const;
};

/// Adds what the file holds. Throws an Error if it cannot be read as any of those.
void read_device_code(const fs::path& file, DeviceCode& code);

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
