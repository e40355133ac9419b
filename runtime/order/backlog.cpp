#include "order/backlog.hpp"

#include <algorithm>

namespace funnel::order {
namespace {

/// A shorter run is not worth holding the thread for.
constexpr std::size_t kLongRun = 32;

}  // namespace

bool Backlog::is_scouted(const abi::Dependence& dependence) const {
  const abi::Access access = dependence.access();
  if (access == abi::Access::none) return true;
  if (access == abi::Access::all_memory || access == abi::Access::mutex) return false;
  const auto found = scouted_.find(dependence.address);
  return found != scouted_.end() && (found->second == access || found->second == abi::Access::out);
}

bool Backlog::is_time_to_catch_up(Place place, std::span<const abi::Dependence> dependences) const {
  return place == next_ && length_ >= kLongRun && *unstarted_ == 0 &&
         std::ranges::all_of(dependences, [this](const auto& item) { return is_scouted(item); });
}

Backlog::Scouts Backlog::add(Place place, std::span<const abi::Dependence> dependences) {
  if (place != next_ || !unstarted_) {
    length_ = 0;
    scouted_ = {};
    unstarted_ = std::make_shared<std::atomic<std::size_t>>(0);
  }
  next_ = {place.parent, place.submitted + 1};
  ++length_;
  bool is_scout = false;
  for (const abi::Dependence& dependence : dependences) {
    if (is_scouted(dependence)) continue;
    is_scout = true;
    scouted_[dependence.address] = dependence.access();
  }
  if (!is_scout) return nullptr;
  ++*unstarted_;
  return unstarted_;
}

}  // namespace funnel::order
