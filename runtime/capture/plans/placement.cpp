#include "capture/plans/placement.hpp"

#include <algorithm>
#include <ranges>

#include "capture/data/host_pointers.hpp"
#include "capture/plans/small_temporaries.hpp"

namespace funnel::capture {
namespace {

using llvm::ItemKind;
using llvm::MapItem;

/// Each item is compared with each temporary, so a construct with more goes to libomptarget.
constexpr std::size_t kMostTemporaries = 128;

bool is_temporary(const Mapping* mapping) { return mapping != nullptr && !mapping->lease; }

Destination destination_of(const Mapping& mapping, HostAddress address) {
  return {mapping.address_of(address), !is_temporary(&mapping) && mapping.is_fixed()};
}

void store_pointer(Steps& steps, const Mapping& holder, HostAddress pointer, CUdeviceptr value) {
  steps.store(destination_of(holder, pointer), std::as_bytes(std::span{&value, 1}));
}

}  // namespace

const Mapping* Placement::find(HostRange range) {
  Neighbours neighbours = device_->target.mappings.around(range.begin);
  for (Temporary& temporary : temporaries_) {
    if (!temporary.is_private) neighbours.consider(temporary.mapping, range.begin);
  }
  return neighbours.match(range);
}

bool Placement::resolve(const llvm::MapItems& items) {
  items_.assign(items.size(), {});
  temporaries_.clear();
  temporaries_.reserve(kMostTemporaries);
  pattern_.clear();
  block_sizes_.clear();
  shared_size_ = 0;
  attachments_.clear();
  // libomptarget maps all data first, and only then looks up what the kernel gets.
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    items_[index].array = item.array();
    if (temporaries_.size() == kMostTemporaries || item.is_delete() || item.returns_address()) {
      return false;
    }
    if (item.is_mapped() && !resolve_mapped(items, index)) return false;
    if (item.kind() == ItemKind::private_copy) {
      if (item.range.size == 0 || !item.is_parameter()) return false;
      items_[index].mapping = &add_temporary(items, index);
    }
  }
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (!resolve_pointer(items, index)) return false;
  }
  if (shared_size_ != 0) block_sizes_.insert(block_sizes_.begin(), SmallTemporaries::kSize);
  return true;
}

bool Placement::resolve_mapped(const llvm::MapItems& items, std::size_t index) {
  const MapItem item = items[index];
  Item& placed = items_[index];
  const bool is_pointee = item.kind() == ItemKind::pointee;
  if (is_pointee) {
    const HostRange pointer{item.base, sizeof(HostAddress)};
    placed.holder = find(pointer);
    if (placed.holder == nullptr || !placed.holder->host.contains(pointer)) return false;
  }

  placed.mapping = find(item.range);
  const bool lies_in_parent = item.is_member() && !is_pointee;
  if (placed.mapping == nullptr) {
    if (item.must_be_present() || !device_->target.mappings.is_complete()) return false;
    if (item.range.size != 0) {
      if (lies_in_parent) return false;
      placed.mapping = &add_temporary(items, index);
      placed.is_new = true;
    }
  } else if (item.range.size != 0 && !placed.mapping->host.contains(item.range)) {
    // An implicit map may reach beyond the part that is mapped.
    if (!item.is_implicit() || item.is_always() || is_temporary(placed.mapping)) return false;
  } else if (is_temporary(placed.mapping)) {
    // Of two items for the same new data, the reference count decides which is copied.
    if (lies_in_parent) {
      if (item.parent() >= index || items_[item.parent()].mapping != placed.mapping) return false;
      placed.is_new = true;
    } else if (item.range.size != 0 || is_pointee) {
      return false;
    }
  }
  return resolve_upload(item, placed) &&
         (!is_pointee || is_temporary(placed.holder) || is_attached(item, placed));
}

bool Placement::resolve_upload(const MapItem& item, Item& placed) {
  placed.is_uploaded = item.is_to() && item.range.size != 0 && (placed.is_new || item.is_always());
  if (!placed.is_uploaded || is_temporary(placed.mapping)) return true;
  const auto uploads = device_->target.mappings.uploads_always(
      placed.mapping->address_of(item.range.begin), item.range.size);
  placed.is_uploaded = uploads == true;
  return uploads.has_value();
}

// Only libomptarget may change a pointer in mapped data, since it keeps a record of the value.
bool Placement::is_attached(const MapItem& item, const Item& placed) {
  const Attachment* const attachment =
      device_->target.mappings.attachment_at(placed.holder->address_of(item.base));
  if (attachment == nullptr || is_temporary(placed.mapping) ||
      attachment->value != value_of(item, placed)) {
    return false;
  }
  attachment->add_store(attachments_);
  return true;
}

// The item is given a holder only if its pointer is to be stored.
bool Placement::resolve_attachment(const MapItem& item, Item& placed) {
  const HostRange pointer{item.base, sizeof(HostAddress)};
  const Mapping* const holder = find(pointer);
  const Mapping* const target = find({item.range.begin, 0});
  if (holder == nullptr || target == nullptr) return device_->target.mappings.is_complete();
  if (!is_temporary(holder)) return !is_temporary(target) && !llvm::attaches_always(item);
  placed.holder = holder;
  placed.mapping = target;
  placed.array = item.pointer();
  return holder->host.contains(pointer);
}

bool Placement::resolve_pointer(const llvm::MapItems& items, std::size_t index) {
  const MapItem item = items[index];
  Item& placed = items_[index];
  if (item.kind() == ItemKind::attachment) return resolve_attachment(item, placed);
  if (item.kind() == ItemKind::capture) {
    if (item.is_parameter() || !item.is_implicit() || !item.is_member() || item.parent() >= index) {
      return false;
    }
    const MapItem lambda = items[item.parent()];
    placed.holder = items_[item.parent()].mapping;
    placed.mapping = find(item.range);
    placed.array = item.range.begin;
    return lambda.is_parameter() && lambda.base == lambda.range.begin && placed.holder != nullptr &&
           placed.holder->host.contains({item.base, sizeof(HostAddress)}) &&
           (placed.mapping != nullptr || device_->target.mappings.is_complete());
  }
  if (!item.is_mapped() || item.range.size != 0 || temporaries_.empty()) return true;
  // A temporary of a later item may be what the pointer points to.
  const Mapping* const mapping = find(item.range);
  if (item.kind() == ItemKind::pointee && mapping != placed.mapping) return false;
  placed.mapping = mapping;
  return true;
}

const Mapping& Placement::add_temporary(const llvm::MapItems& items, std::size_t index) {
  const MapItem item = items[index];
  const bool is_private = item.kind() == ItemKind::private_copy;
  const std::size_t padding = is_private ? 0 : llvm::padding_before(items, index);
  const std::size_t size = padding + item.range.size;
  std::size_t offset = SmallTemporaries::aligned(shared_size_, size);
  const bool is_small = size <= SmallTemporaries::kSize && offset + size <= SmallTemporaries::kSize;
  if (is_small) {
    shared_size_ = offset + size;
  } else {
    offset = 0;
    block_sizes_.push_back(size);
  }
  pattern_.push_back(static_cast<std::uint32_t>(index));
  temporaries_.push_back(
      {{item.range, items_[index].array, offset + padding}, is_small, is_private});
  return temporaries_.back().mapping;
}

void Placement::place(memory::Block shared, std::span<const memory::Block> blocks) {
  shared_block_ = shared;
  auto block = blocks.rbegin();
  for (Temporary& temporary : std::views::reverse(temporaries_)) {
    temporary.mapping.device += temporary.is_small ? shared.address : (block++)->address;
  }
}

std::uint64_t Placement::value_of(const MapItem& item, const Item& placed) {
  if (placed.mapping != nullptr) return placed.mapping->address_of(placed.array);
  // An attached pointer to nothing becomes null, and any other keeps its value.
  return item.kind() == ItemKind::pointee ? placed.array - item.range.begin : placed.array;
}

void Placement::add_predecessors(schedule::Points& predecessors) const {
  predecessors.insert(predecessors.end(), attachments_.begin(), attachments_.end());
  for (const Item& placed : items_) {
    for (const Mapping* mapping : {placed.mapping, placed.holder}) {
      if (mapping != nullptr && mapping->lease) mapping->lease->add_upload(predecessors);
    }
  }
}

void Placement::add_uploads(const llvm::MapItems& items, Steps& steps) const {
  steps.gather_uploads_to(shared_block_);
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    const Item& placed = items_[index];
    if (item.is_firstprivate()) steps.upload_value({placed.mapping->device}, item.range);
    if (!item.is_mapped()) continue;
    if (placed.is_uploaded) {
      steps.upload(destination_of(*placed.mapping, item.range.begin), item.range);
    }
    if (is_temporary(placed.holder)) {
      store_pointer(steps, *placed.holder, item.base, value_of(item, placed));
    }
  }
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    const Item& placed = items_[index];
    const bool is_capture = item.kind() == ItemKind::capture;
    if ((is_capture || item.kind() == ItemKind::attachment) && placed.mapping != nullptr) {
      store_pointer(steps, *placed.holder, item.base, value_of(item, placed));
      // Whichever construct copies the lambda back must leave the host's pointer alone.
      if (placed.holder->lease) {
        device_->target.mappings.attach(placed.holder->address_of(item.base), {});
      }
    } else if (placed.mapping == nullptr &&
               (is_capture || (item.is_mapped() && item.is_parameter()))) {
      steps.effects.has_unmapped_pointer |= may_point_to_host(*device_, item.range.begin);
    }
  }
}

void Placement::add_parameters(const llvm::MapItems& items, driver::Parameters& parameters) const {
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Item& placed = items_[index];
    if (!items[index].is_parameter()) continue;
    parameters.push_back(placed.mapping != nullptr ? placed.mapping->address_of(placed.array)
                                                   : placed.array);
  }
}

void Placement::add_downloads(const llvm::MapItems& items, Steps& steps) const {
  for (std::size_t index = items.size(); index-- > 0;) {
    const MapItem item = items[index];
    const Item& placed = items_[index];
    if (!item.is_mapped() || !item.is_from() || item.range.size == 0 ||
        !(placed.is_new || item.is_always())) {
      continue;
    }
    const CUdeviceptr from = placed.mapping->address_of(item.range.begin);
    std::vector<std::size_t> holes;
    if (!placed.is_new) device_->target.mappings.attached_in(from, item.range.size, holes);
    for (std::size_t other = 0; placed.is_new && other < items.size(); ++other) {
      const MapItem pointer = items[other];
      const bool is_set =
          pointer.kind() == ItemKind::pointee ||
          ((pointer.kind() == ItemKind::capture || pointer.kind() == ItemKind::attachment) &&
           items_[other].mapping != nullptr);
      if (is_set && item.range.contains({pointer.base, 1})) {
        holes.push_back(pointer.base - item.range.begin);
      }
    }
    steps.download(item.range, from, std::move(holes));
  }
}

bool Placement::agrees_with(const llvm::MapItems& items, const driver::Parameters& observed) const {
  driver::Parameters derived(1);
  add_parameters(items, derived);
  if (derived.size() != observed.size()) return false;
  std::size_t slot = 0;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (!items[index].is_parameter()) continue;
    ++slot;
    if (!is_temporary(items_[index].mapping) && derived[slot] != observed[slot]) return false;
  }
  return true;
}

void Placement::remember(const llvm::MapItems& items) const {
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    const Mapping* const mapping = items_[index].mapping;
    if (!item.is_mapped()) continue;
    if (mapping != nullptr && mapping->host.contains(item.range)) {
      device_->translations.remember(*mapping);
    } else if (item.range.size == 0 &&
               (mapping != nullptr || !may_point_to_host(*device_, item.range.begin))) {
      device_->translations.remember_pointer(item.range.begin, mapping);
    }
  }
}

}  // namespace funnel::capture
