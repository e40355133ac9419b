#include "llvm/v19/mapper_repair.hpp"

#include <algorithm>

#include "llvm/repairs.hpp"
#include "llvm/stock.hpp"
#include "llvm/v19/pointer_repair.hpp"
#include "thread/state.hpp"

namespace funnel::llvm {
namespace {

/// A mapper adds small numbers to it, which must still fit in 16 bits.
constexpr std::size_t kHighestIndex = 0x8000;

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

bool differ_in_parent_only(const MapType& first, const MapType& second) {
  return ((first.bits ^ second.bits) & ~MapType::kMemberOf) == 0;
}

}  // namespace

MapperRepair::MapperRepair(const MapItems& items) : items_{&items} {
  if (std::ranges::none_of(items, &MapItem::has_mapper)) return;
  this_thread.mapper_repair = this;
  for (const MapItem item : items) mappers_.push_back(item.has_mapper ? run : nullptr);
}

MapperRepair::~MapperRepair() { this_thread.mapper_repair = nullptr; }

void MapperRepair::run(MapperState* state, HostAddress base, HostAddress begin, std::size_t size,
                       MapType type, const MapName* name) {
  MapperRepair& repair = *this_thread.mapper_repair;
  const MapItems& items = *repair.items_;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    if (!item.has_mapper || item.range.begin != begin || item.range.size != size ||
        item.bits != type.bits) {
      continue;
    }
    items.arrays().mappers[index](state, base, begin, size, type, name);
    repair.pass_on(state, !lies_in_struct(items, index));
    return;
  }
}

std::size_t MapperRepair::count() const { return std::min(components_.size(), kHighestIndex); }

void MapperRepair::add(const MapItem& component, const MapName* name, bool is_in_one_piece) {
  if (component.is_to() || component.is_from()) {
    if (join(component)) return;
  } else if (is_in_one_piece && component.is_mapped() && component.range.size != 0) {
    // A mapper names a whole array, without copying it, before it names the elements.
    arrays_.try_emplace(component.range.begin, Array{component.range.end(), std::nullopt});
  }
  components_.push_back({component, name});
}

bool MapperRepair::join(const MapItem& component) {
  const auto found = arrays_.find(component.range.begin);
  if (found == arrays_.end() || component.kind() != ItemKind::section || !component.is_member() ||
      component.range.end() > found->second.end) {
    return false;
  }
  Array array = found->second;
  arrays_.erase(found);
  MapItem* const earlier = array.copy ? &components_[*array.copy].item : nullptr;
  const bool joins = earlier != nullptr && differ_in_parent_only(*earlier, component);
  if (joins) {
    earlier->range.size += component.range.size;
  } else {
    array.copy = components_.size();
  }
  if (component.range.end() < array.end) arrays_.insert_or_assign(component.range.end(), array);
  return joins;
}

void MapperRepair::pass_on(MapperState* state, bool is_padded) {
  if (is_padded) stock.push_mapper_component(state, 0, 0, 0, {MapType::kLiteral}, nullptr);
  for (const auto& [item, name] : components_) {
    MapType type{item.bits};
    // All ones is a placeholder for an index, and not an index.
    if (is_padded && type.is_member() && (type.bits & MapType::kMemberOf) != MapType::kMemberOf) {
      type.bits += std::uint64_t{1} << MapType::kMemberShift;
    }
    stock.push_mapper_component(state, item.base, item.range.begin, item.range.size,
                                without_reference_to_pointer(type), name);
  }
  components_.clear();
  arrays_.clear();
}

void push_mapper_component(MapperState* state, const MapItem& component, const MapName* name,
                           bool is_in_one_piece) {
  if (MapperRepair* const repair = this_thread.mapper_repair) {
    repair->add(component, name, is_in_one_piece);
  } else {
    stock.push_mapper_component(state, component.base, component.range.begin, component.range.size,
                                {component.bits}, name);
  }
}

std::int64_t count_mapper_components(MapperState* state) {
  const MapperRepair* const repair = this_thread.mapper_repair;
  return repair != nullptr ? static_cast<std::int64_t>(repair->count())
                           : stock.mapper_components(state);
}

}  // namespace funnel::llvm
