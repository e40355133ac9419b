#include "capture/data/mappings.hpp"

#include <algorithm>
#include <utility>

#include "llvm/offloading.hpp"
#include "schedule/lane.hpp"
#include "support/backoff.hpp"

namespace funnel::capture {

void Neighbours::consider(Mapping& other, HostAddress address) {
  if (other.host.begin <= address) {
    if (below == nullptr || below->host.begin < other.host.begin) below = &other;
  } else if (above == nullptr || other.host.begin < above->host.begin) {
    above = &other;
  }
}

Mapping* Neighbours::match(HostRange range) const {
  if (below != nullptr && range.begin < below->host.end()) return below;
  if (range.size != 0) return above != nullptr && above->host.overlaps(range) ? above : nullptr;
  if (below != nullptr && range.begin < below->base) return below;
  return above != nullptr && above->base <= range.begin ? above : nullptr;
}

std::unique_lock<SpinLock> Mappings::lock_for_change() {
  std::unique_lock guard{lock};
  while (is_frozen_) {
    guard.unlock();
    wait_until([this] { return !is_frozen_; });
    guard.lock();
  }
  return guard;
}

Neighbours Mappings::around(HostAddress address) {
  check_lock();
  const auto above = all_.upper_bound(address);
  return {above != all_.begin() ? &std::prev(above)->second : nullptr,
          above != all_.end() ? &above->second : nullptr};
}

Mapping& Mappings::add(Mapping mapping) {
  // While Funnel is off, the news that a mapping has gone can come after that of its successor.
  while (const Mapping* const stale = find(mapping.host)) std::ignore = remove(*stale);
  if (!mapping.lease) mapping.lease = std::make_shared<Lease>();
  if (!mapping.is_fixed()) in_blocks_[mapping.block.address] = mapping.host.begin;
  ++epoch_;
  return all_.emplace(mapping.host.begin, std::move(mapping)).first->second;
}

Fence Mappings::remove(const Mapping& mapping) {
  check_lock();
  const auto entry = all_.extract(mapping.host.begin);
  Mapping& removed = entry.mapped();
  attachments_.erase(attachments_.lower_bound(removed.device),
                     attachments_.lower_bound(removed.device + removed.host.size));
  in_blocks_.erase(removed.block.address);
  with_deferred_references_.erase(&removed);
  ++epoch_;
  return Reservation::revoke(removed.lease.get(), *pump_);
}

Fence Mappings::remove(memory::Block block) {
  check_lock();
  const auto known = in_blocks_.find(block.address);
  return known != in_blocks_.end() ? remove(all_.at(known->second))
                                   : Reservation::revoke(nullptr, *pump_);
}

void Mappings::clear() {
  while (!all_.empty()) std::ignore = remove(all_.begin()->second);
  expected_variables_.clear();
  has_variables_ = has_lost_track_ = false;
}

void Mappings::associate(HostRange host, CUdeviceptr device) {
  const Mapping* const known = find(host);
  if (known != nullptr && known->host.begin == host.begin && known->device == device) return;
  // libomptarget lets an association overlap other mappings.
  if (known != nullptr || host.size == 0) lose_track();
  if (host.size != 0) add({host, host.begin, device});
}

void Mappings::disassociate(HostAddress host) {
  check_lock();
  // The storage is not the pool's, so nothing waits behind the fence.
  if (const auto known = all_.find(host); known != all_.end()) std::ignore = remove(known->second);
}

void Mappings::expect_variables(std::span<const HostRange> variables) {
  check_lock();
  expected_variables_.insert(expected_variables_.end(), variables.begin(), variables.end());
  has_variables_ = false;
}

void Mappings::find_variables(llvm::DeviceNumber device) {
  check_lock();
  has_variables_ = true;
  for (const HostRange variable : std::exchange(expected_variables_, {})) {
    const CUdeviceptr there = llvm::mapped_address(variable.begin, device);
    const Mapping* const known = find(variable);
    if (there == 0 || (known != nullptr && known->address_of(variable.begin) == there)) continue;
    if (known != nullptr) lose_track();
    add({variable, variable.begin, there});
  }
}

void Mappings::attach(CUdeviceptr pointer, const Attachment& attachment) {
  check_lock();
  const auto [entry, is_new] = attachments_.try_emplace(pointer, attachment);
  // libomptarget stores the pointer again only if its value changes.
  if (!is_new && (!attachment.value || entry->second.value != attachment.value)) {
    entry->second = attachment;
  }
}

const Attachment* Mappings::attachment_at(CUdeviceptr pointer) const {
  check_lock();
  const auto found = attachments_.find(pointer);
  return found != attachments_.end() ? &found->second : nullptr;
}

// libomptarget has no record of some of the attachments that have no value here.
std::optional<bool> Mappings::uploads_always(CUdeviceptr begin, std::size_t size) const {
  check_lock();
  if (llvm::kSparesAttachedPointers == false) return true;
  const auto first = attachments_.lower_bound(begin);
  if (first == attachments_.end() || first->first >= begin + size) return true;
  return llvm::kSparesAttachedPointers == true && first->second.value ? std::optional{false}
                                                                      : std::nullopt;
}

void Mappings::attached_in(CUdeviceptr begin, std::size_t size,
                           std::vector<std::size_t>& offsets) const {
  check_lock();
  for (auto pointer = attachments_.lower_bound(begin);
       pointer != attachments_.end() && pointer->first < begin + size; ++pointer) {
    offsets.push_back(pointer->first - begin);
  }
}

void Mappings::add_uploads(schedule::Points& points) const {
  check_lock();
  for (const auto& [begin, mapping] : all_) mapping.lease->add_upload(points);
}

void Mappings::add_planned_uploads(schedule::Points& points) {
  check_lock();
  std::erase_if(planned_uploads_, [](const auto& upload) {
    return schedule::has_retired({upload.first, upload.second});
  });
  for (const auto& [lane, serial] : planned_uploads_) points.push_back({lane, serial});
}

void Mappings::note_planned_upload(schedule::Point upload) {
  check_lock();
  Serial& latest = planned_uploads_[upload.lane];
  latest = std::max(latest, upload.serial);
}

void Mappings::defer_reference(Mapping& mapping) {
  FUNNEL_CHECK(lock.is_mine() && !is_frozen_, "a plan changes mappings under `lock_for_change`");
  if (mapping.deferred_references++ == 0) with_deferred_references_.insert(&mapping);
}

void Mappings::drop_deferred_reference(Mapping& mapping) {
  FUNNEL_CHECK(lock.is_mine() && !is_frozen_, "a plan changes mappings under `lock_for_change`");
  if (--mapping.deferred_references == 0) with_deferred_references_.erase(&mapping);
}

std::vector<Mapping> Mappings::freeze() {
  check_lock();
  is_frozen_ = true;
  std::vector<Mapping> deferred;
  if (with_deferred_references_.empty()) return deferred;
  for (Mapping* mapping : with_deferred_references_) {
    deferred.push_back(*mapping);
    mapping->deferred_references = 0;
    mapping->is_deferred = false;
  }
  with_deferred_references_.clear();
  return deferred;
}

}  // namespace funnel::capture
