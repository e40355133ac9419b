// What goes wrong while libomptarget opens its devices.
#pragma once

#include <cuda.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace funnel::capture {

/// When a binary is registered, libomptarget goes through the GPUs. It asks for each with
/// cuDeviceGet, compares architectures, and opens the GPU if it has not tried that before. If a
/// driver call fails it goes on to the next, without giving that GPU a number, and without
/// releasing a context that it has just retained. So the shim notes here which GPU each failure was
/// about.
///
/// Only the thread that is registering a binary uses this.
class Openings {
 public:
  struct Failure {
    /// Nothing if the call came before any GPU's turn.
    std::optional<CUdevice> gpu;
    /// Whether libomptarget had retained the GPU's context in this turn.
    bool is_half_open;
    std::string cause;
  };

  void begin_turn(std::optional<CUdevice> gpu) {
    gpu_ = gpu;
    has_retained_ = false;
  }
  void note_retained() { has_retained_ = true; }
  void note_failure(std::string cause) {
    failures_.push_back({gpu_, has_retained_, std::move(cause)});
  }

  /// Those of all registrations, in their order.
  [[nodiscard]] const std::vector<Failure>& failures() const { return failures_; }

 private:
  std::optional<CUdevice> gpu_;
  bool has_retained_ = false;
  std::vector<Failure> failures_;
};

}  // namespace funnel::capture
