#include "order/slow/slow_run.hpp"

#include <algorithm>

namespace funnel::order {
namespace {

/// A shorter run is not worth holding the thread for.
constexpr std::size_t kLongRun = 32;

}  // namespace

bool SlowRun::has_first_user(const llvm::Dependence& dependence) const {
  const llvm::Access access = dependence.access();
  if (access == llvm::Access::none) return true;
  if (access == llvm::Access::all_memory || access == llvm::Access::mutex) return false;
  const auto found = first_users_.find(dependence.address);
  return found != first_users_.end() &&
         (found->second == access || found->second == llvm::Access::out);
}

bool SlowRun::is_time_to_catch_up(Sequence sequence,
                                  std::span<const llvm::Dependence> dependences) const {
  return sequence == next_ && length_ >= kLongRun && *unstarted_ == 0 &&
         std::ranges::all_of(dependences,
                             [this](const auto& item) { return has_first_user(item); });
}

SlowRun::Unstarted SlowRun::add(Sequence sequence, std::span<const llvm::Dependence> dependences) {
  if (sequence != next_ || !unstarted_) {
    length_ = 0;
    first_users_ = {};
    unstarted_ = std::make_shared<std::atomic<std::size_t>>(0);
  }
  next_ = {sequence.parent, sequence.submitted + 1};
  ++length_;
  bool is_first_user = false;
  for (const llvm::Dependence& dependence : dependences) {
    if (has_first_user(dependence)) continue;
    is_first_user = true;
    first_users_[dependence.address] = dependence.access();
  }
  if (!is_first_user) return nullptr;
  ++*unstarted_;
  return unstarted_;
}

}  // namespace funnel::order
