// What NVIDIA's driver says of this machine.
#pragma once

#include <string>
#include <vector>

#include "child.hpp"

namespace funnel::cli {

/// What one SM offers.
struct Multiprocessor {
  unsigned architecture = 0;  ///< 90 for sm_90.
  int threads = 0;
  int shared_bytes = 0;
  int most_shared_bytes_of_block = 0;
  int reserved_shared_bytes_of_block = 0;
  int registers = 65536;
};

struct Gpu {
  std::string name;
  /// As CUDA_VISIBLE_DEVICES takes it.
  std::string uuid;
  Multiprocessor multiprocessor;
  bool prohibited = false;
  bool under_mps = false;
};

struct Survey {
  int driver_version = 0;  ///< 13000 for CUDA 13.0, and 0 without a driver.
  std::vector<Gpu> gpus;
  /// Why there are none.
  std::string obstacle;
};

enum class Depth : bool { list, make_context };

/// Asks in a child process, since a process that has started CUDA must not fork.
[[nodiscard]] Survey survey_gpus(Depth depth = Depth::list, const Environment& environment = {});

[[nodiscard]] inline bool emulator_is_chosen() { return variable("FUNNEL_DRIVER") == "emulator"; }

}  // namespace funnel::cli
