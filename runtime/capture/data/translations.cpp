#include "capture/data/translations.hpp"

#include "schedule/lane.hpp"

namespace funnel::capture {
namespace {

constexpr std::size_t kMostUnmappedPointers = 4096;

}  // namespace

const Mapping* Translations::mapping_of(HostRange range) const {
  if (recent_ == nullptr || !recent_->host.contains(range)) {
    const auto found = known_.upper_bound(range.begin);
    if (found == known_.end() || !found->second.host.contains(range)) return nullptr;
    recent_ = &found->second;
  }
  return recent_;
}

std::optional<CUdeviceptr> Translations::find(HostRange range, const Reservation& reservation,
                                              schedule::Points& predecessors) const {
  if (const Mapping* const mapping = mapping_of(range);
      mapping != nullptr && reservation.covers(*mapping->lease, predecessors)) {
    return mapping->device + (range.begin - mapping->host.begin);
  }
  if (range.size != 0) return std::nullopt;
  if (range.begin == 0) return 0;
  const auto known = unmapped_.find(range.begin);
  if (known == unmapped_.end() || unmapped_epoch_ != mappings_->epoch()) return std::nullopt;
  return known->second;
}

bool Translations::learn(HostRange range, llvm::DeviceNumber device) {
  if (const Mapping* const known = mapping_of(range);
      known != nullptr && known->lease->is_valid()) {
    return true;
  }
  const auto mapping = mappings_->find(range.begin, device);
  if (!mapping) return false;

  recent_ = nullptr;
  auto stale = known_.upper_bound(mapping->host.begin);
  while (stale != known_.end() && stale->second.host.overlaps(mapping->host)) {
    stale = known_.erase(stale);
  }
  if (known_.size() >= sweep_at_) {
    std::erase_if(known_, [](const auto& entry) { return !entry.second.lease->is_valid(); });
    sweep_at_ = 64 + (2 * known_.size());
  }
  known_.emplace(mapping->host.end(), *mapping);
  return mapping->host.contains(range);
}

void Translations::learn_unmapped_pointer(HostAddress pointer, CUdeviceptr value) {
  if (unmapped_epoch_ != mappings_->epoch() || unmapped_.size() >= kMostUnmappedPointers)
    unmapped_.clear();
  unmapped_epoch_ = mappings_->epoch();
  unmapped_[pointer] = value;
}

}  // namespace funnel::capture
