#include "data_mover.hpp"

#include "llvm/repairs.hpp"
#include "support/error.hpp"

namespace funnel::llvm {

/// The components that a mapper has reported.
struct MapperState {
  std::vector<HostAddress> bases;
  std::vector<HostAddress> begins;
  std::vector<std::size_t> sizes;
  std::vector<MapType> types;

  MapperState(const MapItems& items, std::size_t index) {
    const MapItem item = items[index];
    items.arrays().mappers[index](this, item.base, item.range.begin, item.range.size, {item.bits},
                                  nullptr);
  }

  [[nodiscard]] MapItems items() {
    return MapItems{{static_cast<std::uint32_t>(types.size()), bases.data(), begins.data(),
                     sizes.data(), types.data(), nullptr, nullptr}};
  }
};

void push_mapper_component(MapperState* state, const MapItem& component, const MapName* /*name*/,
                           bool /*is_in_one_piece*/) {
  state->bases.push_back(component.base);
  state->begins.push_back(component.range.begin);
  state->sizes.push_back(component.range.size);
  state->types.push_back({component.bits});
}

std::int64_t count_mapper_components(MapperState* state) { return std::ssize(state->types); }

}  // namespace funnel::llvm

namespace funnel::fake {
namespace {

using llvm::ItemKind;
using llvm::MapItem;
using llvm::MapType;

/// The item for a struct covers only the members that are mapped. Padding in front of it gives them
/// the same alignment on the device as on the host.
std::size_t padding_for(const llvm::MapItems& items, std::size_t index) {
  const MapItem item = items[index];
  const bool has_members = !item.is_member() && index + 1 < items.size() &&
                           items[index + 1].is_member() && items[index + 1].parent() == index;
  return has_members ? item.range.begin % alignment_of(item.base) : 0;
}

void restore_host_pointers(const MappedData& data) {
  for (const auto& [pointer, attachment] : data.attachments) {
    pointer_at(pointer) = attachment.host_value;
  }
}

[[noreturn]] void refuse_absent_data() { throw Error{"data with 'present' is not mapped"}; }

}  // namespace

void DataMover::enter(const llvm::MapItems& items, bool counts_first) {
  for (std::size_t index = 0; index < items.size(); ++index) {
    MapItem item = items[index];
    if (!item.is_mapped()) continue;
    if (item.has_mapper) {
      enter(llvm::MapperState{items, index}.items(), !item.is_member());
      continue;
    }
    const bool may_count = counts_first || index != 0;
    const HostAddress pointer = item.base;
    MappedData* holder = nullptr;
    if (item.kind() == ItemKind::pointee) {
      const MapType without_copies{item.bits & ~(MapType::kTo | MapType::kAlways)};
      // As llvm/v19/pointer_repair.hpp has it, this adds no reference to data that is mapped.
      holder = map({without_copies, pointer, {pointer, sizeof pointer}, false}, 0, false);
      item.base = pointer_at(pointer);
    }
    const MappedData* const data =
        map(item, padding_for(items, index), may_count && (holder != nullptr || !item.is_member()));
    const CUdeviceptr base =
        data != nullptr ? data->translate(item.base) : item.base - item.range.begin;
    if (item.returns_address()) items.arrays().bases[index] = base;
    if (holder != nullptr) attach(*holder, pointer, base);
  }
}

MappedData* DataMover::map(const MapItem& item, std::size_t padding, bool counts) {
  auto [data, contains, overlaps] = table_->find(item.range);
  if (overlaps && !contains && !item.is_implicit()) {
    throw Error{"a section extends beyond the data that is mapped"};
  }
  if (!overlaps && item.must_be_present()) refuse_absent_data();
  const bool is_created = !overlaps && item.range.size != 0;
  if (is_created) {
    const CUdeviceptr block = plugin_->allocate(padding + item.range.size);
    data = &table_->add({item.base, item.range, block, block + padding});
  }
  if (is_created || (overlaps && counts)) ++(item.is_hold() ? data->holds : data->references);

  // A member takes no reference, and is new if its struct has only one.
  const bool is_new = is_created || (overlaps && !counts && data->has_references(1));
  if (item.is_to() && item.range.size != 0 && (is_new || item.is_always())) {
    plugin_->upload(data->translate(item.range.begin), item.range);
    plugin_->record(data->event);
  } else if (data != nullptr && !item.must_be_present()) {
    // For a pointer that matches nothing, LLVM 19 waits for a neighbour's upload too.
    plugin_->wait(data->event);
  }
  return is_created || overlaps ? data : nullptr;
}

void DataMover::attach(MappedData& holder, HostAddress pointer, CUdeviceptr value) {
  const auto known = holder.attachments.find(pointer);
  if (known != holder.attachments.end() && known->second.device_value == value) return;
  holder.attachments[pointer] = {pointer_at(pointer), value};
  upload_pointer(holder.translate(pointer), value);
  plugin_->record(holder.event);
}

void DataMover::upload_pointer(CUdeviceptr pointer, CUdeviceptr value) {
  const CUdeviceptr& source = pointer_values_.emplace_back(value);
  plugin_->upload(pointer, HostRange::of(std::as_bytes(std::span{&source, 1})));
}

void DataMover::exit(const llvm::MapItems& items, bool counts_first) {
  for (std::size_t index = items.size(); index-- > 0;) {
    const MapItem item = items[index];
    if (!item.is_mapped()) continue;
    if (item.has_mapper) {
      exit(llvm::MapperState{items, index}.items(), !item.is_member());
    } else {
      unmap(item, counts_first || index != 0);
    }
  }
}

void DataMover::unmap(const MapItem& item, bool counts) {
  const MappingTable::Found found = table_->find(item.range);
  if (!found.contains && !(found.overlaps && item.is_implicit())) {
    if (item.must_be_present()) refuse_absent_data();
    return;
  }
  MappedData& data = *found.data;
  const bool lies_in_struct = item.is_member() && item.kind() != ItemKind::pointee;
  std::size_t& references = item.is_hold() ? data.holds : data.references;
  if (item.is_delete()) references = 1;
  const bool is_last = references == 1 && data.has_references(1);
  if (counts && !lies_in_struct && references != 0) --references;

  if (item.is_from() && item.range.size != 0 && (is_last || item.is_always())) {
    plugin_->wait(data.event);
    plugin_->download(item.range, data.translate(item.range.begin));
    if (is_last) plugin_->record(data.event);
  }
  ++data.leaving_items;
  clean_ups_.emplace_back([this, &data, lies_in_struct, is_from = item.is_from()] {
    if (is_from) restore_host_pointers(data);
    if (--data.leaving_items != 0 || lies_in_struct || !data.has_references(0)) return;
    plugin_->recycle(data.event);
    plugin_->free(data.block);
    table_->remove(data.host.begin);
  });
}

void DataMover::update(const llvm::MapItems& items) {
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    if (!item.is_mapped()) continue;
    if (item.has_mapper) {
      update(llvm::MapperState{items, index}.items());
    } else if (item.has_strides()) {
      update_strided({item.bits}, item.base,
                     {reinterpret_cast<const Dimension*>(item.range.begin), item.range.size});
    } else {
      update({item.bits}, item.range);
    }
  }
}

// Each element is a copy of its own. LLVM would merge the dimensions that are contiguous.
void DataMover::update_strided(MapType type, HostAddress begin,
                               std::span<const Dimension> dimensions) {
  const auto [offset, count, stride] = dimensions.front();
  if (dimensions.size() == 1) {
    update(type, {begin + (offset * stride), count * stride});
    return;
  }
  for (std::uint64_t index = offset; index < offset + count; ++index) {
    update_strided(type, begin + (index * stride), dimensions.subspan(1));
  }
}

void DataMover::update(MapType type, HostRange range) {
  const MappingTable::Found found = table_->find(range);
  if (!found.contains) {
    if (type.must_be_present()) refuse_absent_data();
    return;
  }
  const MappedData& data = *found.data;
  if (type.is_to()) {
    plugin_->upload(data.translate(range.begin), range);
    for (const auto& [pointer, attachment] : data.attachments) {
      upload_pointer(data.translate(pointer), attachment.device_value);
    }
  }
  if (type.is_from()) {
    plugin_->download(range, data.translate(range.begin));
    clean_ups_.emplace_back([&data] { restore_host_pointers(data); });
  }
}

void DataMover::clean_up() {
  for (const auto& step : clean_ups_) step();
}

}  // namespace funnel::fake
