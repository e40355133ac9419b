// Brings libomptarget's table of mapped data up to date before libomptarget looks at it.
#pragma once

#include <mutex>

#include "capture/platform.hpp"

namespace funnel::capture {

/// Plans map and unmap data without libomptarget, and most of that is undone again before
/// libomptarget would have needed to know. A Handover tells it of the rest. While the Handover
/// lives, the thread holds the capture lock, and no plan changes the device's mappings.
class Handover {
 public:
  Handover(Platform& platform, Target& target, llvm::DeviceNumber device);
  ~Handover() { mappings_->thaw(); }
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;

  /// How many mappings libomptarget had to be told of.
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::lock_guard<SpinLock> capture_lock_;
  Mappings* mappings_;
  std::size_t size_ = 0;
};

/// Runs `change`, which alters libomptarget's table of mappings and returns 0 if it succeeds. Then
/// `note` tells the device's Mappings. No construct comes between the two.
template <typename Change, typename Note>
int change_mappings(Platform& platform, Target& target, llvm::DeviceNumber device, Change change,
                    Note note) {
  const Handover handover{platform, target, device};
  const int status = change();
  const std::lock_guard guard{target.mappings.lock};
  if (status == 0) note(target.mappings);
  return status;
}

/// Hands over what is deferred on every device. Call it when plans have been turned off.
void hand_over_everything(Platform& platform);

}  // namespace funnel::capture
