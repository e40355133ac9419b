// A process as Funnel sets it up, with the fakes in LLVM's place and the emulator as its driver.
#pragma once

#include <cstdint>
#include <optional>

#include "libomptarget.hpp"
#include "order/host_thread.hpp"
#include "schedule/pump.hpp"

namespace funnel::fake {

struct ProcessOptions {
  std::uint64_t seed = 1;
  int devices = 1;
  /// FUNNEL_SYNC.
  bool synchronous = false;
  /// Of each device.
  std::size_t memory = 256 * kMiB;
};

/// Only one exists at a time. The thread that makes it must be the last to end.
class Process {
 public:
  explicit Process(const ProcessOptions& options);
  ~Process();

  [[nodiscard]] static Process& current() { return *current_; }

  /// Like funnel::set_mode. While Funnel is off, only blocking target constructs may be used.
  void set_on(bool is_on);

  /// The sum over all threads and lanes.
  [[nodiscard]] std::uint64_t count(Counter counter);

  // They are optional only because they must be destroyed around the pump's `stop`.
  schedule::Pump pump;
  std::optional<capture::Platform> platform;
  std::optional<order::HostThreads> threads;
  std::optional<Libomptarget> libomptarget;

 private:
  static inline Process* current_ = nullptr;
};

}  // namespace funnel::fake
