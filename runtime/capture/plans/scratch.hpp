// The device memory that one planned kernel's teams reductions work in.
#pragma once

#include <cstddef>
#include <vector>

#include "capture/thread_device.hpp"
#include "memory/pool.hpp"
#include "schedule/command.hpp"

namespace funnel::capture {

/// Launches take the slots in turn, each after the slot's last user. A kernel leaves its header
/// as it found it, so the slots are uploaded only once.
class ReductionScratch {
 public:
  ReductionScratch(ThreadDevice& thread_device, std::size_t buffer_bytes);
  ~ReductionScratch();
  ReductionScratch(const ReductionScratch&) = delete;
  ReductionScratch& operator=(const ReductionScratch&) = delete;

  /// The header for the chain's kernel. The chain is made to follow the slot's last user.
  [[nodiscard]] CUdeviceptr take(Chain& chain);
  /// Call when that kernel has been queued.
  void is_used_until(schedule::Point end) { last_users_[taken_] = end; }

 private:
  ThreadDevice* device_;
  memory::Block block_;
  std::vector<schedule::Point> last_users_;
  std::size_t taken_ = 0;
};

}  // namespace funnel::capture
