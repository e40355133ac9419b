// OpenMP's routines for device memory, mapped data and grids. Those that allocate, copy or free
// need no hook, because their driver calls go to the shim.
#include <mutex>
#include <optional>

#include "capture/data/handover.hpp"
#include "hooks/hook.hpp"
#include "hooks/pass_through.hpp"
#include "llvm/offloading.hpp"
#include "process/runtime.hpp"

namespace funnel {

using process::stock;

namespace {

capture::Target* target_of(int device) {
  Runtime* const runtime = process::runtime();
  return runtime != nullptr ? runtime->platform.target(device) : nullptr;
}

/// libomptarget may not have been told of this data yet.
std::optional<CUdeviceptr> address_in_mappings(const void* pointer, int device) {
  capture::Target* const target = process::active() != nullptr ? target_of(device) : nullptr;
  if (target == nullptr) return std::nullopt;
  const auto address = reinterpret_cast<HostAddress>(pointer);
  const std::lock_guard guard{target->mappings.lock};
  const capture::Mapping* const mapping = target->mappings.find({address, 1});
  if (mapping == nullptr) return std::nullopt;
  return mapping->address_of(address);
}

void before_naming_grids(HostAddress /*caller*/, HookArguments /*count*/) {
  if (capture::Platform::names_grids.exchange(true)) return;
  if (Runtime* const runtime = process::runtime()) runtime->platform.start_generation();
}

}  // namespace

FUNNEL_HOOK int omp_target_is_present(const void* pointer, int device) {
  const llvm::Functions& llvms = stock();
  if (address_in_mappings(pointer, device)) return 1;
  return llvms.is_present(reinterpret_cast<HostAddress>(pointer), device);
}

FUNNEL_HOOK void* omp_get_mapped_ptr(const void* pointer, int device) {
  std::ignore = stock();
  const auto known = address_in_mappings(pointer, device);
  const CUdeviceptr address =
      known ? *known : llvm::mapped_address(reinterpret_cast<HostAddress>(pointer), device);
  if (address != 0 && target_of(device) != nullptr) {
    enter([] { process::runtime()->platform.note_address_given(); });
  }
  return reinterpret_cast<void*>(address);
}

FUNNEL_HOOK int omp_target_associate_ptr(const void* host_pointer, const void* device_pointer,
                                         std::size_t size, std::size_t offset, int device) {
  const HostRange host{reinterpret_cast<HostAddress>(host_pointer), size};
  const auto memory = reinterpret_cast<CUdeviceptr>(device_pointer);
  const auto call = [&] { return stock().associate(host.begin, memory, size, offset, device); };
  capture::Target* const target = target_of(device);
  if (target == nullptr) return call();
  return enter([&] {
    Runtime& runtime = *process::runtime();
    if (!target->device.memory.find(memory + offset))
      runtime.threads.early_return.note_foreign_memory();
    return capture::change_mappings(runtime.platform, *target, device, call, [&](auto& mappings) {
      mappings.associate(host, memory + offset);
    });
  });
}

FUNNEL_HOOK int omp_target_disassociate_ptr(const void* host_pointer, int device) {
  const auto host = reinterpret_cast<HostAddress>(host_pointer);
  const auto call = [&] { return stock().disassociate(host, device); };
  capture::Target* const target = target_of(device);
  if (target == nullptr) return call();
  return enter([&] {
    return capture::change_mappings(process::runtime()->platform, *target, device, call,
                                    [&](auto& mappings) { mappings.disassociate(host); });
  });
}

}  // namespace funnel

FUNNEL_PASS_THROUGH(omp_set_num_teams, funnel::before_naming_grids);
FUNNEL_PASS_THROUGH(omp_set_num_teams_, funnel::before_naming_grids);
FUNNEL_PASS_THROUGH(omp_set_teams_thread_limit, funnel::before_naming_grids);
FUNNEL_PASS_THROUGH(omp_set_teams_thread_limit_, funnel::before_naming_grids);
