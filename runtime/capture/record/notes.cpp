#include "capture/record/notes.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "llvm/offloading.hpp"
#include "thread/state.hpp"

namespace funnel::capture {

using llvm::ConstructKind;

MappingNotes::MappingNotes(const llvm::MapItems& items, ConstructKind kind)
    : outer_{std::exchange(this_thread.mapping_notes, this)}, kind_{kind} {
  for (const llvm::MapItem item : items) {
    if (item.kind() == llvm::ItemKind::capture) captures_.push_back({item.base, item.range});
  }
  for (const llvm::MapItem item : items) add(item);
}

MappingNotes::~MappingNotes() { this_thread.mapping_notes = outer_; }

void MappingNotes::add_component(const llvm::MapItem& component) {
  if (MappingNotes* const notes = this_thread.mapping_notes) notes->add(component);
}

void MappingNotes::add(const llvm::MapItem& item) {
  if (kind_ != ConstructKind::enter && kind_ != ConstructKind::kernel) return;
  if (item.kind() == llvm::ItemKind::attachment) attachable_.insert(item.base);
  if (!item.is_mapped()) return;
  const Section section{item.range, item.array()};
  if (item.kind() == llvm::ItemKind::pointee) {
    pointers_.push_back({item.base, pointers_.size(), section});
    is_sorted_ = false;
    // libomptarget maps a pointer that is not mapped yet, and no construct unmaps it again.
    sections_.push_back({{item.base, sizeof(HostAddress)}, item.base});
  }
  if (item.range.size == 0) return;
  if (kind_ == ConstructKind::enter) {
    sections_.push_back(section);
  } else {
    lowest_ = std::min({lowest_, section.range.begin, section.base});
    highest_ = std::max({highest_, section.range.end(), section.base});
    Mapping mapped{section.range, section.base};
    for (Capture& capture : captures_) {
      Neighbours neighbours;
      neighbours.consider(mapped, capture.target.begin);
      capture.points_to_item |= neighbours.match(capture.target) != nullptr;
    }
  }
}

void MappingNotes::note_store(CUdeviceptr to, HostRange from) {
  // A mapper's component may be the program's pointer itself.
  if (attachable_.empty() || from.size != sizeof(CUdeviceptr) || attachable_.contains(from.begin))
    return;
  std::memcpy(&stores_[to], from.data(), from.size);
}

void MappingNotes::attached_in(HostRange range, CUdeviceptr there, Mappings& mappings,
                               std::vector<std::size_t>& offsets) {
  for (auto pointer = attachable_.lower_bound(range.begin);
       pointer != attachable_.end() && *pointer < range.end(); ++pointer) {
    const std::size_t offset = *pointer - range.begin;
    if (stores_.contains(there + offset)) offsets.push_back(offset);
  }
  for (const Capture& capture : captures_) {
    if (range.contains({capture.address, sizeof(HostAddress)}) && capture.is_translated(mappings)) {
      offsets.push_back(capture.address - range.begin);
    }
  }
  // Of two items for the same pointer, the later one decides its value.
  const auto in_order = [](const Pointer& pointer) {
    return std::pair{pointer.address, pointer.index};
  };
  if (!std::exchange(is_sorted_, true)) std::ranges::sort(pointers_, {}, in_order);
  for (auto pointer = std::ranges::lower_bound(pointers_, range.begin, {}, &Pointer::address);
       pointer != pointers_.end() && pointer->address < range.end(); ++pointer) {
    offsets.push_back(pointer->address - range.begin);
  }
}

// The section that made a mapping is the one that fills its block, but for some padding in front.
std::size_t MappingNotes::commit_mappings(Target& target, llvm::DeviceNumber device,
                                          std::optional<schedule::Point> uploaded) const {
  std::size_t count = 0;
  for (const auto& [range, base] : sections_) {
    const CUdeviceptr there = llvm::mapped_address(range.begin, device);
    const Mapping* const known = target.mappings.find(range);
    if (there == 0 || (known != nullptr && known->address_of(range.begin) == there)) continue;
    const auto block = target.device.memory.find(there);
    if (!block || there - block->address >= llvm::kMostStructAlignment ||
        there + range.size != block->address + block->size) {
      continue;
    }
    // A short first member looks like padding, but it is mapped.
    if (there != block->address && llvm::mapped_address(range.begin - 1, device) == there - 1) {
      continue;
    }
    target.mappings.add({range, base, there, *block, std::make_shared<Lease>(uploaded)});
    ++count;
  }
  return count;
}

std::optional<CUdeviceptr> MappingNotes::value_of(const Pointer& pointer,
                                                  Mappings& mappings) const {
  const auto [range, base] = pointer.target;
  if (const Mapping* const mapping = mappings.find(range)) return mapping->address_of(base);
  // It may have pointed into data that was mapped only while the kernel ran.
  if (range.size != 0 || (lowest_ <= range.begin && range.begin < highest_)) return std::nullopt;
  return base - range.begin;
}

void MappingNotes::commit_attachments(Mappings& mappings,
                                      std::optional<schedule::Point> uploaded) const {
  for (const Pointer& pointer : pointers_) {
    if (const Mapping* const holder = mappings.find({pointer.address, sizeof(HostAddress)})) {
      mappings.attach(holder->address_of(pointer.address), {value_of(pointer, mappings), uploaded});
    }
  }
  for (const HostAddress pointer : attachable_) {
    const Mapping* const holder = mappings.find({pointer, sizeof(HostAddress)});
    const auto store =
        holder != nullptr ? stores_.find(holder->address_of(pointer)) : stores_.end();
    if (store != stores_.end()) mappings.attach(store->first, {store->second, uploaded});
  }
  for (const Capture& capture : captures_) {
    const Mapping* const holder = mappings.find({capture.address, sizeof(HostAddress)});
    if (holder != nullptr && capture.is_translated(mappings)) {
      mappings.attach(holder->address_of(capture.address), {});
    }
  }
}

void MappingNotes::commit_while_off(Platform& platform, llvm::DeviceNumber device) const {
  if (sections_.empty() && attachable_.empty()) return;
  const llvm::DeviceNumber number = llvm::resolved(device);
  if (Target* const target = platform.target(number)) {
    const std::lock_guard guard{target->mappings.lock};
    target->mappings.find_variables(number);
    commit_mappings(*target, number, std::nullopt);
    commit_attachments(target->mappings, std::nullopt);
    // No store has been seen, so any of these may have been attached.
    for (const HostAddress pointer : attachable_) {
      if (const Mapping* const holder = target->mappings.find({pointer, sizeof(HostAddress)})) {
        target->mappings.attach(holder->address_of(pointer), {});
      }
    }
  }
}

}  // namespace funnel::capture
