#include "llvm/offloading.hpp"

#include "llvm/stock.hpp"
#include "llvm/v19/mapper_repair.hpp"

namespace funnel::llvm {

DeviceNumber default_device() { return stock.default_device(); }
int device_count() { return stock.device_count(); }
bool is_offloading_disabled() { return stock.offload_policy() == OffloadPolicy::disabled; }
bool is_offloading_mandatory() { return stock.offload_policy() == OffloadPolicy::mandatory; }

CUdeviceptr mapped_address(HostAddress address, DeviceNumber device) {
  return stock.mapped_address(address, static_cast<int>(device));
}

bool run(const Construct& construct) {
  const MapperRepair repair{construct.items};
  if (construct.kind == ConstructKind::kernel) {
    // libomptarget changes the arguments as it goes, so it gets a copy.
    KernelArguments arguments = *construct.call.arguments;
    arguments.mappers = repair.mappers();
    return stock.kernel(construct.site, construct.device, construct.call.teams,
                        construct.call.thread_limit, construct.region, &arguments) == 0;
  }
  auto* const function = construct.kind == ConstructKind::enter  ? stock.data_begin
                         : construct.kind == ConstructKind::exit ? stock.data_end
                                                                 : stock.data_update;
  const MapArrays& arrays = construct.items.arrays();
  function(construct.site, construct.device, arrays.count, arrays.bases, arrays.begins,
           arrays.sizes, arrays.types, arrays.names, repair.mappers());
  return true;
}

}  // namespace funnel::llvm
