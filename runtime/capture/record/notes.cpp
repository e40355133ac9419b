#include "capture/record/notes.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "llvm/offloading.hpp"
#include "thread/state.hpp"

namespace funnel::capture {

MappingNotes::MappingNotes(const llvm::MapItems& items, bool enters)
    : outer_{std::exchange(this_thread.mapping_notes, this)}, enters_{enters} {
  for (const llvm::MapItem item : items) add(item);
}

MappingNotes::~MappingNotes() { this_thread.mapping_notes = outer_; }

void MappingNotes::add_component(const llvm::MapItem& component) {
  if (MappingNotes* const notes = this_thread.mapping_notes) notes->add(component);
}

void MappingNotes::add(const llvm::MapItem& item) {
  if (!enters_ || item.kind() != llvm::ItemKind::pointee) return;
  pointers_.push_back(item.base);
  is_sorted_ = false;
}

void MappingNotes::attached_in(HostRange range, std::vector<std::size_t>& offsets) {
  if (!std::exchange(is_sorted_, true)) std::ranges::sort(pointers_);
  for (auto pointer = std::ranges::lower_bound(pointers_, range.begin);
       pointer != pointers_.end() && *pointer < range.end(); ++pointer) {
    offsets.push_back(*pointer - range.begin);
  }
}

void MappingNotes::commit(Mappings& mappings, llvm::DeviceNumber device) const {
  for (const HostAddress pointer : pointers_) mappings.attached(pointer, device);
}

void MappingNotes::commit_while_off(Platform& platform, llvm::DeviceNumber device) const {
  if (pointers_.empty()) return;
  const llvm::DeviceNumber number = llvm::resolved(device);
  if (Target* const target = platform.target(number)) {
    const std::lock_guard guard{platform.lock};
    commit(target->mappings, number);
  }
}

}  // namespace funnel::capture
