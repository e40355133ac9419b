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

  /// The header for the lane's next command. Adds what that command must follow.
  [[nodiscard]] CUdeviceptr take(schedule::Points& predecessors);

 private:
  ThreadDevice* device_;
  memory::Block block_;
  std::vector<schedule::Point> last_users_;
  std::size_t next_ = 0;
};

}  // namespace funnel::capture
