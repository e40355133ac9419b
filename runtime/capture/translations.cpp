#include "capture/translations.hpp"

#include "schedule/lane.hpp"

namespace funnel::capture {
namespace {

constexpr std::size_t kMostStrays = 4096;

}  // namespace

const Mapping* Translations::mapping_of(HostRange range) const {
  if (recent_ == nullptr || !recent_->host.contains(range)) {
    const auto found = known_.upper_bound(range.begin);
    if (found == known_.end() || !found->second.host.contains(range)) return nullptr;
    recent_ = &found->second;
  }
  return recent_->lease->valid ? recent_ : nullptr;
}

std::optional<CUdeviceptr> Translations::find(HostRange range,
                                              schedule::Points& predecessors) const {
  if (const Mapping* const mapping = mapping_of(range)) {
    const auto& uploaded = mapping->lease->uploaded;
    if (uploaded && !schedule::has_retired(*uploaded)) predecessors.push_back(*uploaded);
    return mapping->device + (range.begin - mapping->host.begin);
  }
  if (range.size != 0) return std::nullopt;
  if (range.begin == 0) return 0;
  const auto stray = strays_.find(range.begin);
  if (stray == strays_.end() || strays_epoch_ != mappings_->epoch()) return std::nullopt;
  return stray->second;
}

bool Translations::learn(HostRange range, abi::DeviceNumber device) {
  if (mapping_of(range) != nullptr) return true;
  const auto mapping = mappings_->find(range.begin, device);
  if (!mapping) return false;

  recent_ = nullptr;
  auto stale = known_.upper_bound(mapping->host.begin);
  while (stale != known_.end() && stale->second.host.overlaps(mapping->host)) {
    stale = known_.erase(stale);
  }
  if (known_.size() >= sweep_at_) {
    std::erase_if(known_, [](const auto& entry) { return !entry.second.lease->valid; });
    sweep_at_ = 64 + (2 * known_.size());
  }
  known_.emplace(mapping->host.end(), *mapping);
  return mapping->host.contains(range);
}

void Translations::learn_stray(HostAddress pointer, CUdeviceptr value) {
  if (strays_epoch_ != mappings_->epoch() || strays_.size() >= kMostStrays) strays_.clear();
  strays_epoch_ = mappings_->epoch();
  strays_[pointer] = value;
}

}  // namespace funnel::capture
