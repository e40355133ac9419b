#include "libomptarget.hpp"

#include <algorithm>
#include <array>

#include "data_mover.hpp"
#include "llvm/kernel.hpp"
#include "llvm/offloading.hpp"
#include "process.hpp"

namespace funnel::fake {
namespace {

/// Works out a kernel's parameters, and owns the device memory of its private variables.
class KernelParameters {
 public:
  KernelParameters(Plugin& plugin, MappingTable& table, DataMover& mover,
                   const llvm::MapItems& items)
      : plugin_{&plugin}, table_{&table} {
    std::vector<CUdeviceptr> values(items.size());
    for (std::size_t index = 0; index < items.size(); ++index) {
      const llvm::MapItem item = items[index];
      if (item.is_parameter()) {
        const bool has_members = index + 1 < items.size() && items[index + 1].is_member();
        slots.push_back(values[index] = value_of(item, has_members));
      } else if (item.kind() == llvm::ItemKind::capture) {
        const MappingTable::Found target = table.find(item.range);
        if (!target.overlaps) continue;
        mover.upload_pointer(values[item.parent()] + (item.base - items[item.parent()].range.begin),
                             target.data->translate(item.range.begin));
      }
    }
    if (packed_.empty()) return;
    const CUdeviceptr block = blocks_.emplace_back(plugin.allocate(packed_.size()));
    plugin.upload(block, HostRange::of(packed_));
    for (const std::size_t slot : packed_slots_) slots[slot] += block;
  }

  void free_privates() {
    for (const CUdeviceptr block : blocks_) plugin_->free(block);
  }

  /// The first is for the header of a teams reduction.
  std::vector<std::uint64_t> slots{UINT64_MAX};

 private:
  static constexpr std::size_t kLargestPacked = 1024;

  std::uint64_t value_of(const llvm::MapItem& item, bool has_members) {
    if (item.kind() == llvm::ItemKind::value) return item.base;
    if (item.kind() == llvm::ItemKind::private_copy) {
      const bool is_packed = item.is_to() && item.range.size <= kLargestPacked && !has_members;
      return (is_packed ? pack(item.range) : copy(item)) + (item.base - item.range.begin);
    }
    const HostAddress base =
        item.kind() == llvm::ItemKind::pointee ? pointer_at(item.base) : item.base;
    const MappingTable::Found found = table_->find(item.range);
    return found.overlaps ? found.data->translate(base) : base;
  }

  CUdeviceptr copy(const llvm::MapItem& item) {
    const CUdeviceptr block = blocks_.emplace_back(plugin_->allocate(item.range.size));
    if (item.is_to()) plugin_->upload(block, item.range);
    return block;
  }

  /// Small firstprivates share one block and one upload. Returns the variable's offset in it.
  std::size_t pack(HostRange variable) {
    const std::size_t alignment = alignment_of(variable.begin);
    const std::size_t offset = (packed_.size() + alignment - 1) / alignment * alignment;
    packed_.resize(offset + variable.size);
    std::ranges::copy(variable.bytes(), &packed_[offset]);
    packed_slots_.push_back(slots.size());
    return offset;
  }

  Plugin* plugin_;
  MappingTable* table_;
  std::vector<CUdeviceptr> blocks_;
  std::vector<std::byte> packed_;
  std::vector<std::size_t> packed_slots_;
};

}  // namespace

Libomptarget::Libomptarget(int devices) {
  for (CUdevice ordinal = 0; ordinal < devices; ++ordinal) devices_.emplace_back(ordinal);
}

Libomptarget::Device& Libomptarget::device_at(llvm::DeviceNumber number) {
  return devices_.at(static_cast<std::size_t>(llvm::resolved(number)));
}

bool Libomptarget::run(const llvm::Construct& construct) {
  using enum llvm::ConstructKind;
  if (is_disabled || construct.device == device_count()) return construct.kind != kernel;
  const std::lock_guard guard{mutex_};
  ++constructs_;
  Device& device = device_at(construct.device);
  device.plugin.load_image();
  if (construct.kind == kernel) {
    run_kernel(device, construct);
    return true;
  }
  DataMover mover{device.plugin, device.table};
  if (construct.kind == enter) mover.enter(construct.items);
  if (construct.kind == exit) mover.exit(construct.items);
  if (construct.kind == update) mover.update(construct.items);
  device.plugin.synchronize(serves_kernels);
  mover.clean_up();
  return true;
}

void Libomptarget::run_kernel(Device& device, const llvm::Construct& construct) const {
  constexpr std::uint32_t kMostThreads = 1024;
  const Region& region = Region::of(construct.region);
  Plugin& plugin = device.plugin;
  DataMover mover{plugin, device.table};
  mover.enter(construct.items);
  KernelParameters parameters{plugin, device.table, mover, construct.items};

  // The header of a teams reduction has two counters that start at 0, and the buffer's address.
  std::array<std::uint64_t, 2> header{};
  const std::size_t buffer_bytes =
      std::size_t{region.environment.reduction_size} * region.environment.reduction_slots;
  if (buffer_bytes != 0) {
    parameters.slots.front() = plugin.allocate(sizeof header);
    header[1] = plugin.allocate(buffer_bytes);
    plugin.upload(parameters.slots.front(), HostRange::of(std::as_bytes(std::span{header})));
  }
  driver::Geometry geometry = llvm::GridRule{region.environment, kMostThreads}(construct.grid);
  geometry.blocks = std::min(geometry.blocks, most_blocks);
  plugin.launch(region, geometry, parameters.slots);

  mover.exit(construct.items);
  plugin.synchronize(serves_kernels);
  if (buffer_bytes != 0) {
    plugin.free(parameters.slots.front());
    plugin.free(header[1]);
  }
  mover.clean_up();
  parameters.free_privates();
}

CUdeviceptr Libomptarget::mapped_address(HostAddress address, llvm::DeviceNumber device) {
  const std::lock_guard guard{mutex_};
  const MappingTable::Found found = device_at(device).table.find({address, 1});
  return found.contains ? found.data->translate(address) : 0;
}

int Libomptarget::associate(HostRange host, CUdeviceptr memory, llvm::DeviceNumber device) {
  const std::lock_guard guard{mutex_};
  MappingTable& table = device_at(device).table;
  if (table.find(host).overlaps) return -1;
  table.add({host.begin, host, memory, memory, true});
  return 0;
}

int Libomptarget::disassociate(HostAddress host, llvm::DeviceNumber device) {
  const std::lock_guard guard{mutex_};
  MappingTable& table = device_at(device).table;
  const MappingTable::Found found = table.find({host, 1});
  if (!found.contains || !found.data->is_associated || found.data->host.begin != host) return -1;
  table.remove(host);
  return 0;
}

std::size_t Libomptarget::constructs() {
  const std::lock_guard guard{mutex_};
  return constructs_;
}

std::size_t Libomptarget::mappings(llvm::DeviceNumber device) {
  const std::lock_guard guard{mutex_};
  return device_at(device).table.size();
}

}  // namespace funnel::fake

namespace funnel::llvm {

DeviceNumber default_device() { return 0; }
int device_count() { return fake::Process::current().libomptarget->device_count(); }
bool is_offloading_disabled() { return fake::Process::current().libomptarget->is_disabled; }
bool is_observed() { return false; }

CUdeviceptr mapped_address(HostAddress address, DeviceNumber device) {
  return fake::Process::current().libomptarget->mapped_address(address, device);
}

bool run(const Construct& construct) {
  return fake::Process::current().libomptarget->run(construct);
}

}  // namespace funnel::llvm
