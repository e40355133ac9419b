// libomptarget's entry points for target constructs and mappings.
#include <mutex>

#include "capture/mapper_repair.hpp"
#include "hooks/export.hpp"
#include "observe/visit.hpp"
#include "order/constructs.hpp"
#include "process/attachments.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"

namespace funnel {

using abi::DeviceNumber;
using abi::Ident;
using abi::MapType;
using capture::DataKind;
using observe::Visit;
using process::Attachments;
using process::next;

namespace {

/// Returns false if Funnel is off, and the call is libomptarget's.
bool run_data(DeviceNumber device, const capture::DataCall& call, bool nowait) {
  Runtime* const runtime = process::active();
  if (runtime == nullptr) return false;
  guarded([&] { order::run_data(runtime->threads.current(), device, call, nowait); });
  return true;
}

/// Runs `change` on a device's table of mappings, and then `note` if that has succeeded.
template <typename Change, typename Note>
int change_mappings(int device, Change change, Note note) {
  Runtime* const runtime = process::runtime();
  capture::Target* const target = runtime != nullptr ? runtime->platform.target(device) : nullptr;
  if (target == nullptr) return change();
  const std::lock_guard guard{runtime->platform.lock};
  const int status = change();
  if (status == 0) note(target->mappings);
  return status;
}

}  // namespace

FUNNEL_HOOK int __tgt_target_kernel(const Ident* site, DeviceNumber device, std::int32_t teams,
                                    std::int32_t thread_limit, abi::RegionId region,
                                    abi::KernelArguments* arguments) {
  const bool nowait = arguments->nowait();
  const Visit visit{nowait ? Visit::Role::body : Visit::Role::construct,
                    nowait ? "target nowait" : "target", site, static_cast<HostAddress>(region)};
  if (Runtime* const runtime = process::active()) {
    return guarded([&] {
      const capture::KernelCall call{site, teams, thread_limit, region, *arguments};
      return order::run_kernel(runtime->threads.current(), device, call) ? 0 : -1;
    });
  }
  const Attachments noted{device, arguments->maps()};
  return next().kernel(site, device, teams, thread_limit, region, arguments);
}

#define FUNNEL_DATA_HOOKS(kind, name)                                                             \
  FUNNEL_HOOK void __tgt_target_data_##kind##_mapper(                                             \
      const Ident* site, DeviceNumber device, std::uint32_t count, HostAddress* bases,            \
      HostAddress* begins, std::size_t* sizes, const MapType* types,                              \
      const abi::MapName* const* names, const abi::Mapper* mappers) {                             \
    const abi::MapList maps{count, bases, begins, sizes, types, names, mappers};                  \
    const Visit visit{Visit::Role::construct, name, site, FUNNEL_CALLER};                         \
    if (run_data(device, {site, DataKind::kind, maps}, false)) return;                            \
    std::optional<Attachments> noted;                                                             \
    if (DataKind::kind == DataKind::begin) noted.emplace(device, maps);                           \
    next().data_##kind(site, device, count, bases, begins, sizes, types, names, mappers);         \
  }                                                                                               \
  FUNNEL_HOOK void __tgt_target_data_##kind##_nowait_mapper(                                      \
      const Ident* site, DeviceNumber device, std::uint32_t count, HostAddress* bases,            \
      HostAddress* begins, std::size_t* sizes, const MapType* types,                              \
      const abi::MapName* const* names, const abi::Mapper* mappers) {                             \
    const abi::MapList maps{count, bases, begins, sizes, types, names, mappers};                  \
    const Visit visit{Visit::Role::body, name " nowait", site, FUNNEL_CALLER};                    \
    if (run_data(device, {site, DataKind::kind, maps}, true)) return;                             \
    std::optional<Attachments> noted;                                                             \
    if (DataKind::kind == DataKind::begin) noted.emplace(device, maps);                           \
    /* libomptarget never reads the dependences that follow. */                                   \
    next().data_##kind##_nowait(site, device, count, bases, begins, sizes, types, names, mappers, \
                                0, nullptr, 0, nullptr);                                          \
  }
FUNNEL_DATA_HOOKS(begin, "target enter data")
FUNNEL_DATA_HOOKS(end, "target exit data")
FUNNEL_DATA_HOOKS(update, "target update")
#undef FUNNEL_DATA_HOOKS

FUNNEL_HOOK void __tgt_push_mapper_component(abi::MapperState* state, HostAddress base,
                                             HostAddress begin, std::size_t size, MapType type,
                                             const abi::MapName* name) {
  if (type.attaches()) {
    if (capture::Recording* const recording = capture::Recording::active()) {
      recording->attaches(base);
    } else {
      Attachments::add(base);
    }
  }
  if (capture::MapperRepair::is_padded(state)) type = type.shifted();
  next().push_mapper_component(state, base, begin, size, type, name);
}

FUNNEL_HOOK std::int64_t __tgt_mapper_num_components(abi::MapperState* state) {
  return next().mapper_components(state) - (capture::MapperRepair::is_padded(state) ? 1 : 0);
}

// Without a task team libomptarget takes its blocking path, and is done when it returns.
FUNNEL_HOOK bool __kmpc_omp_has_task_team(abi::ThreadId thread) {
  return capture::Recording::active() == nullptr && next().has_task_team(thread);
}

FUNNEL_HOOK int omp_target_associate_ptr(const void* host_pointer, const void* device_pointer,
                                         std::size_t size, std::size_t offset, int device) {
  const auto host = reinterpret_cast<HostAddress>(host_pointer);
  const auto memory = reinterpret_cast<CUdeviceptr>(device_pointer);
  return change_mappings(
      device, [&] { return next().associate(host, memory, size, offset, device); },
      [&](capture::Mappings& mappings) { mappings.add_fixed({host, size}); });
}

FUNNEL_HOOK int omp_target_disassociate_ptr(const void* host_pointer, int device) {
  const auto host = reinterpret_cast<HostAddress>(host_pointer);
  return change_mappings(
      device, [&] { return next().disassociate(host, device); },
      [&](capture::Mappings& mappings) { mappings.remove_fixed(host); });
}

}  // namespace funnel
