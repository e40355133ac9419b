#include "llvm/v19/mapper_repair.hpp"

#include <algorithm>

#include "llvm/repairs.hpp"
#include "llvm/stock.hpp"
#include "llvm/v19/pointer_repair.hpp"
#include "thread/state.hpp"

namespace funnel::llvm {
namespace {

/// Clang also calls a member of `**pointer` a pointee if it has a mapper. What tells it from a real
/// pointee is that an earlier item encloses it.
bool lies_in_struct(const MapItems& items, std::size_t index) {
  const MapItem item = items[index];
  if (!item.is_member()) return false;
  if (item.kind() != ItemKind::pointee) return true;
  return std::ranges::any_of(items.begin(), MapItems::Iterator{items, index}, [&](MapItem earlier) {
    return earlier.is_mapped() && earlier.range.contains(item.range);
  });
}

}  // namespace

MapperRepair::MapperRepair(const MapItems& items) : items_{&items} {
  if (std::ranges::none_of(items, &MapItem::has_mapper)) return;
  this_thread.mapper_repair = this;
  mappers_.assign(items.arrays().mappers, items.arrays().mappers + items.size());
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (items[index].has_mapper && !lies_in_struct(items, index)) mappers_[index] = run_padded;
  }
}

MapperRepair::~MapperRepair() { this_thread.mapper_repair = nullptr; }

bool MapperRepair::is_padded(const MapperState* state) {
  return this_thread.mapper_repair != nullptr && this_thread.mapper_repair->padded_ == state;
}

void MapperRepair::run_padded(MapperState* state, HostAddress base, HostAddress begin,
                              std::size_t size, MapType type, const MapName* name) {
  MapperRepair& repair = *this_thread.mapper_repair;
  const MapItems& items = *repair.items_;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    if (repair.mappers_[index] != run_padded || item.range.begin != begin ||
        item.range.size != size || item.bits != type.bits) {
      continue;
    }
    stock.push_mapper_component(state, 0, 0, 0, {MapType::kLiteral}, nullptr);
    repair.padded_ = state;
    items.arrays().mappers[index](state, base, begin, size, type, name);
    repair.padded_ = nullptr;
    return;
  }
}

void push_mapper_component(MapperState* state, const MapItem& component, const MapName* name) {
  MapType type{component.bits};
  // All ones is a placeholder for an index, and not an index.
  if (MapperRepair::is_padded(state) && type.is_member() &&
      (type.bits & MapType::kMemberOf) != MapType::kMemberOf) {
    type.bits += std::uint64_t{1} << MapType::kMemberShift;
  }
  if (this_thread.mapper_repair != nullptr) type = without_reference_to_pointer(type);
  stock.push_mapper_component(state, component.base, component.range.begin, component.range.size,
                              type, name);
}

std::int64_t count_mapper_components(MapperState* state) {
  return stock.mapper_components(state) - (MapperRepair::is_padded(state) ? 1 : 0);
}

}  // namespace funnel::llvm
