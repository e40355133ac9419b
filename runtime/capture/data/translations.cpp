#include "capture/data/translations.hpp"

#include "schedule/lane.hpp"

namespace funnel::capture {
namespace {

constexpr std::size_t kMostPointers = 4096;

}  // namespace

const Translations::Known* Translations::search(HostRange range) {
  const auto found = known_.upper_bound(range.begin);
  if (found == known_.end() || !found->second.host.contains(range)) return nullptr;
  return recent_[slot_of(range.begin)] = &found->second;
}

std::optional<CUdeviceptr> Translations::find_pointer(HostAddress pointer,
                                                      const Reservation& reservation,
                                                      schedule::Points& predecessors) const {
  if (pointer == 0) return 0;
  const auto known = pointers_.find(pointer);
  if (known == pointers_.end() || pointers_epoch_ != mappings_->epoch()) return std::nullopt;
  const auto& [value, lease] = known->second;
  if (lease && !reservation.covers(*lease, predecessors)) return std::nullopt;
  return value;
}

void Translations::remember(const Mapping& mapping) {
  auto stale = known_.upper_bound(mapping.host.begin);
  if (stale != known_.end() && stale->first == mapping.host.end() &&
      stale->second.host.begin == mapping.host.begin) {
    // A work array comes back to the same host memory again and again.
    if (stale->second.lease != mapping.lease) {
      stale->second = {mapping.host, mapping.device, mapping.lease};
    }
    return;
  }
  recent_.fill(nullptr);
  while (stale != known_.end() && stale->second.host.overlaps(mapping.host)) {
    stale = known_.erase(stale);
  }
  if (known_.size() >= sweep_at_) {
    std::erase_if(known_, [](const auto& entry) { return !entry.second.lease->is_valid(); });
    sweep_at_ = 64 + (2 * known_.size());
  }
  known_.emplace(mapping.host.end(), Known{mapping.host, mapping.device, mapping.lease});
}

void Translations::remember_pointer(HostAddress pointer, const Mapping* mapping) {
  if (pointers_epoch_ != mappings_->epoch() || pointers_.size() >= kMostPointers) pointers_.clear();
  pointers_epoch_ = mappings_->epoch();
  pointers_[pointer] = mapping != nullptr ? Pointer{mapping->address_of(pointer), mapping->lease}
                                          : Pointer{pointer, nullptr};
}

}  // namespace funnel::capture
