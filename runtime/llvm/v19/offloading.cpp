#include "llvm/offloading.hpp"

#include <vector>

#include "llvm/stock.hpp"
#include "llvm/v19/mapper_repair.hpp"
#include "llvm/v19/pointer_repair.hpp"

namespace funnel::llvm {

DeviceNumber default_device() { return stock.default_device(); }
int device_count() { return stock.device_count(); }
bool is_offloading_disabled() { return stock.offload_policy() == OffloadPolicy::disabled; }
bool is_offloading_mandatory() { return stock.offload_policy() == OffloadPolicy::mandatory; }

CUdeviceptr mapped_address(HostAddress address, DeviceNumber device) {
  // libomptarget would print an error for a null pointer.
  return address != 0 ? stock.mapped_address(address, static_cast<int>(device)) : 0;
}

bool run(const Construct& construct) {
  const MapperRepair repair{construct.items};
  const MapArrays& arrays = construct.items.arrays();
  // The components of an item with a mapper are repaired as the mapper names them.
  std::vector<MapType> types;
  types.reserve(arrays.count);
  for (const MapItem item : construct.items) {
    types.push_back(item.has_mapper ? MapType{item.bits}
                                    : without_reference_to_pointer({item.bits}));
  }
  if (construct.kind == ConstructKind::kernel) {
    // libomptarget changes the arguments as it goes, so it gets a copy.
    KernelArguments arguments = *construct.call.arguments;
    arguments.begins = arrays.begins;
    arguments.sizes = arrays.sizes;
    arguments.types = types.data();
    arguments.mappers = repair.mappers();
    return stock.kernel(construct.site, construct.device, construct.call.teams,
                        construct.call.thread_limit, construct.region, &arguments) == 0;
  }
  auto* const function = construct.kind == ConstructKind::enter  ? stock.data_begin
                         : construct.kind == ConstructKind::exit ? stock.data_end
                                                                 : stock.data_update;
  function(construct.site, construct.device, arrays.count, arrays.bases, arrays.begins,
           arrays.sizes, types.data(), arrays.names, repair.mappers());
  return true;
}

}  // namespace funnel::llvm
