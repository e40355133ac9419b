// Decides whether a construct without `nowait` may return before its device work has finished.
#pragma once

#include <atomic>
#include <optional>

#include "capture/effects.hpp"
#include "capture/platform.hpp"
#include "llvm/construct.hpp"
#include "order/early/loaded_code.hpp"
#include "order/early/sole_thread.hpp"
#include "support/counters.hpp"
#include "support/early_return_setting.hpp"

namespace funnel::order {

class HostThread;

/// It may if the program cannot tell. Each reason to block is one way in which it could, and is
/// named by its counter. What later constructs and clocks do about work that has returned early is
/// in schedule::EarlyWork. Any thread may call any function.
class EarlyReturn {
 public:
  EarlyReturn(capture::Platform& platform, EarlyReturnSetting setting);

  /// A reason that holds for any construct of this thread at this moment.
  [[nodiscard]] std::optional<Counter> reason_in_process(HostThread& self);
  /// A reason in what the construct has done.
  [[nodiscard]] std::optional<Counter> reason_in_construct(const llvm::Construct& construct,
                                                           const capture::Effects& effects) const;
  /// Other CUDA code can turn up at any time. The thread that brings it says so first, and then
  /// waits for early work. A construct joins that work first, and then asks this again.
  [[nodiscard]] bool has_other_cuda() const;

  /// Call for the start and the end of a region with `use_device_ptr` or `use_device_addr`.
  void note_address_region(llvm::ConstructKind kind);
  /// The program has given mapped data memory that is not the pool's.
  void note_foreign_memory() { has_foreign_memory_ = true; }

  /// Whether a kernel may follow a host pointer that is in its data, or is passed as a plain value.
  /// Nothing means that it may on a device that shares the host's page tables. It is set at
  /// start-up.
  std::optional<bool> hidden_pointers;
  LoadedCode loaded_code;
  SoleThread sole_thread;

 private:
  [[nodiscard]] bool can_others_reach_memory() const;
  [[nodiscard]] bool may_follow_hidden_pointers(const llvm::Construct& construct) const;
  [[nodiscard]] bool passes_pinned_memory(const llvm::Construct& construct) const;

  capture::Platform* platform_;
  EarlyReturnSetting setting_;
  std::atomic<bool> has_foreign_memory_ = false;
  std::atomic<int> open_address_regions_ = 0;
};

}  // namespace funnel::order
