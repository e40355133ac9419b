#include "capture/plans/data_plans.hpp"

#include <algorithm>
#include <mutex>

#include "capture/plans/new_blocks.hpp"

namespace funnel::capture {
namespace {

using llvm::ConstructKind;
using llvm::ItemKind;
using llvm::MapItem;

/// Each item is compared with the others, so a construct with more goes to libomptarget.
constexpr std::size_t kMostItems = 256;
/// A Handover takes time for each of them, and some programs enter the same data without end.
constexpr std::uint32_t kMostDeferredReferences = 1024;

/// A member of a struct has no reference of its own.
bool counts(const MapItem& item) { return !item.is_member() || item.kind() == ItemKind::pointee; }

/// Whether the range is mapped now, or will be once the items have been entered.
bool may_be_mapped(HostRange range, const llvm::MapItems& items, Mappings& mappings) {
  return mappings.find(range) != nullptr ||
         std::ranges::any_of(items, [range](const MapItem& item) {
           return item.is_mapped() && item.range.overlaps(range);
         });
}

Destination destination_of(const MapItem& item, const Mapping& mapping) {
  return {mapping.address_of(item.range.begin), mapping.is_fixed()};
}

/// Whether entering an item that is mapped already uploads it. Nothing if that is not known.
std::optional<bool> uploads_again(const MapItem& item, const Mapping& mapping,
                                  const Mappings& mappings) {
  if (!item.is_to() || !item.is_always()) return false;
  return mappings.uploads_always(mapping.address_of(item.range.begin), item.range.size);
}

}  // namespace

std::optional<Effects> DataPlans::run(const llvm::Construct& construct, Chain& chain) {
  const llvm::MapItems& items = construct.items;
  const bool is_update = construct.kind == ConstructKind::update;
  // A deferred mapping's block may be one that only blocking constructs are sure to follow.
  if (!construct.is_self_contained || items.size() > kMostItems ||
      !(is_update || chain.is_blocking()) || std::ranges::any_of(items, [](const MapItem& item) {
        if (item.kind() == ItemKind::attachment) return llvm::attaches_always(item);
        return !item.is_mapped() || item.is_hold() || item.returns_address();
      })) {
    return std::nullopt;
  }
  Steps steps{*device_, chain};
  if (is_update                                ? !update(items, steps, chain)
      : construct.kind == ConstructKind::enter ? !enter(items, steps, chain)
                                               : !exit(items, steps, chain)) {
    return std::nullopt;
  }
  device_->counters.add(is_update ? Counter::planned_updates : Counter::planned_mappings);
  steps.enqueue();
  return steps.effects;
}

bool DataPlans::look_up(const llvm::MapItems& items) {
  Mappings& mappings = device_->target.mappings;
  // These are read under the lock, so that nothing is deferred after the last Handover.
  if (!device_->platform.enabled || !device_->platform.plans_allowed || !mappings.is_complete()) {
    return false;
  }
  found_.clear();
  return std::ranges::all_of(items, [&](const MapItem& item) {
    const Mapping* const mapping =
        found_.emplace_back(item.is_mapped() ? mappings.find(item.range) : nullptr);
    if (mapping == nullptr) return !item.must_be_present();
    return item.range.size == 0 || mapping->host.contains(item.range);
  });
}

void DataPlans::add_download(const MapItem& item, const Mapping& mapping, Steps& steps) const {
  const CUdeviceptr from = mapping.address_of(item.range.begin);
  std::vector<std::size_t> holes;
  device_->target.mappings.attached_in(from, item.range.size, holes);
  steps.download(item.range, from, std::move(holes));
}

// libomptarget does this after an upload has overwritten the pointers.
bool DataPlans::attach_again(const MapItem& item, const Mapping& mapping, Steps& steps,
                             Chain& chain) const {
  const Mappings& mappings = device_->target.mappings;
  const CUdeviceptr begin = mapping.address_of(item.range.begin);
  std::vector<std::size_t> offsets;
  mappings.attached_in(begin, item.range.size, offsets);
  for (const std::size_t offset : offsets) {
    const Attachment& attachment = *mappings.attachment_at(begin + offset);
    if (!attachment.value) return false;
    attachment.add_store(chain.tail);
    steps.store({begin + offset, mapping.is_fixed()},
                std::as_bytes(std::span{&*attachment.value, 1}));
  }
  return true;
}

bool DataPlans::update(const llvm::MapItems& items, Steps& steps, Chain& chain) {
  const std::lock_guard guard{device_->target.mappings.lock};
  if (!look_up(items)) return false;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    const Mapping* const mapping = found_[index];
    if (mapping == nullptr || item.range.size == 0) continue;
    mapping->lease->add_upload(chain.tail);
    if (item.is_to()) {
      steps.upload(destination_of(item, *mapping), item.range);
      if (!attach_again(item, *mapping, steps, chain)) return false;
    }
    if (item.is_from()) add_download(item, *mapping, steps);
  }
  steps.commit();
  return true;
}

const Attachment* DataPlans::attachment_of(const MapItem& item) const {
  if (item.kind() != ItemKind::pointee || !item.is_member()) return nullptr;
  return device_->target.mappings.attachment_at(found_[item.parent()]->address_of(item.base));
}

bool DataPlans::can_enter(const llvm::MapItems& items) {
  if (!look_up(items)) return false;
  new_sizes_.clear();
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    const Mapping* const mapping = found_[index];
    if (!item.is_mapped()) continue;
    if (item.is_member() && (item.parent() >= index || found_[item.parent()] == nullptr))
      return false;
    if (item.kind() == ItemKind::pointee) {
      const Attachment* const attachment = attachment_of(item);
      if (mapping == nullptr || attachment == nullptr ||
          attachment->value != mapping->address_of(item.array())) {
        return false;
      }
    }
    if (mapping != nullptr) {
      if (mapping->deferred_references >= kMostDeferredReferences ||
          !uploads_again(item, *mapping, device_->target.mappings).has_value()) {
        return false;
      }
    } else if (item.range.size != 0) {
      if (item.is_member() || item.range.begin == 0) return false;
      new_sizes_.push_back(item.range.size);
    }
  }
  return new_sizes_.empty() || can_map_afresh(items);
}

// An item would find the mapping that an earlier one makes, and a pointer would be attached.
bool DataPlans::can_map_afresh(const llvm::MapItems& items) const {
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    if (item.range.size == 0) return false;
    if (item.kind() == ItemKind::attachment) {
      if (may_be_mapped({item.base, item.range.size}, items, device_->target.mappings))
        return false;
      continue;
    }
    for (std::size_t earlier = 0; found_[index] == nullptr && earlier < index; ++earlier) {
      if (items[earlier].is_mapped() && items[earlier].range.overlaps(item.range)) return false;
    }
  }
  return true;
}

bool DataPlans::enter(const llvm::MapItems& items, Steps& steps, Chain& chain) {
  Mappings& mappings = device_->target.mappings;
  NewBlocks blocks{*device_, chain, memory::Tenure::open};
  std::unique_lock<SpinLock> guard;
  do {
    guard = mappings.lock_for_change();
    if (!can_enter(items)) return false;
  } while (blocks.must_restock(new_sizes_, guard));
  if (!blocks.are_taken()) return false;

  auto block = blocks.all().begin();
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    const Mapping* const mapping = found_[index];
    if (mapping != nullptr) mapping->lease->add_upload(chain.tail);
    if (const Attachment* const attachment = attachment_of(item)) attachment->add_store(chain.tail);
    if (item.range.size == 0 || !item.is_mapped()) continue;
    const Destination to =
        mapping != nullptr ? destination_of(item, *mapping) : Destination{block++->address};
    if (mapping != nullptr ? uploads_again(item, *mapping, mappings) == true : item.is_to()) {
      steps.upload(to, item.range);
    }
  }
  steps.commit();

  const auto ready = steps.ready_after();
  if (ready && !new_sizes_.empty()) mappings.note_planned_upload(*ready);
  block = blocks.all().begin();
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    Mapping* mapping = found_[index];
    if (mapping == nullptr && item.range.size != 0 && item.is_mapped()) {
      mapping = &mappings.add({.host = item.range,
                               .base = item.base,
                               .device = block->address,
                               .block = *block,
                               .lease = std::make_shared<Lease>(ready),
                               .is_deferred = true});
      ++block;
      device_->translations.remember(*mapping);
      steps.effects.changes_mappings = true;
    }
    if (mapping != nullptr && !mapping->is_fixed() && counts(item)) {
      mappings.defer_reference(*mapping);
    }
  }
  return true;
}

// libomptarget takes the items from last to first.
bool DataPlans::can_exit(const llvm::MapItems& items) {
  if (!look_up(items)) return false;
  is_last_.assign(items.size(), false);
  for (std::size_t index = items.size(); index-- > 0;) {
    const MapItem item = items[index];
    const Mapping* const mapping = found_[index];
    if (mapping == nullptr || mapping->is_fixed()) continue;
    std::size_t references = mapping->deferred_references;
    for (std::size_t later = index + 1; later < items.size() && references != 0; ++later) {
      if (found_[later] == mapping && counts(items[later])) {
        references = is_last_[later] ? 0 : references - 1;
      }
    }
    if (references == 0) return false;
    if (item.is_delete() && !(mapping->is_deferred && counts(item))) return false;
    is_last_[index] = mapping->is_deferred && (references == 1 || item.is_delete());
  }
  return true;
}

bool DataPlans::exit(const llvm::MapItems& items, Steps& steps, Chain& chain) {
  Mappings& mappings = device_->target.mappings;
  const std::unique_lock guard = mappings.lock_for_change();
  if (!can_exit(items)) return false;
  for (std::size_t index = items.size(); index-- > 0;) {
    const MapItem item = items[index];
    const Mapping* const mapping = found_[index];
    if (mapping != nullptr && item.is_from() && item.range.size != 0 &&
        (is_last_[index] || item.is_always())) {
      mapping->lease->add_upload(chain.tail);
      add_download(item, *mapping, steps);
    }
  }
  steps.commit();

  for (std::size_t index = items.size(); index-- > 0;) {
    Mapping* const mapping = found_[index];
    if (mapping == nullptr || !counts(items[index]) || mapping->is_fixed()) continue;
    if (!is_last_[index]) {
      mappings.drop_deferred_reference(*mapping);
      continue;
    }
    const memory::Block block = mapping->block;
    device_->release_mapped(block, mappings.remove(*mapping), chain);
    steps.unmaps(block);
    steps.effects.changes_mappings = true;
  }
  return true;
}

}  // namespace funnel::capture
