// The functions of libomp and libomptarget themselves, behind Funnel's hooks of the same names.
#pragma once

#include <cuda.h>
#include <omp.h>

#include <cstddef>
#include <cstdint>

#include "llvm/layouts.hpp"
#include "support/loaded_object.hpp"

namespace funnel::llvm {

using DataFunction = void(const Site*, DeviceNumber, std::uint32_t, HostAddress*, HostAddress*,
                          std::size_t*, const MapType*, const MapName* const*, const Mapper*);
using NowaitDataFunction = void(const Site*, DeviceNumber, std::uint32_t, HostAddress*,
                                HostAddress*, std::size_t*, const MapType*, const MapName* const*,
                                const Mapper*, std::int32_t, Dependence*, std::int32_t,
                                Dependence*);

using InteropInit = void(const Site*, ThreadId, omp_interop_t*, InteropType, std::int32_t device,
                         std::int32_t count, Dependence*, std::int32_t nowait);
using InteropUse = void(const Site*, ThreadId, omp_interop_t*, std::int32_t device,
                        std::int32_t count, Dependence*, std::int32_t nowait);

/// The value of OMP_TARGET_OFFLOAD.
enum class OffloadPolicy : std::int32_t { disabled, by_default, mandatory };

// X(member, symbol, function type)
// clang-format off
#define FUNNEL_LLVM_FUNCTIONS(X)                                                                   \
  X(thread_id, "__kmpc_global_thread_num", ThreadId(const Site*))                                  \
  X(current_task, "__kmpc_omp_get_target_async_handle_ptr", TaskId(ThreadId))                      \
  X(has_task_team, "__kmpc_omp_has_task_team", bool(ThreadId))                                     \
  X(task_alloc, "__kmpc_omp_task_alloc",                                                           \
    Task*(const Site*, ThreadId, TaskFlags, std::size_t, std::size_t, TaskRoutine))                \
  X(target_task_alloc, "__kmpc_omp_target_task_alloc",                                             \
    Task*(const Site*, ThreadId, TaskFlags, std::size_t, std::size_t, TaskRoutine, DeviceNumber))  \
  X(task, "__kmpc_omp_task", std::int32_t(const Site*, ThreadId, Task*))                           \
  X(task_with_deps, "__kmpc_omp_task_with_deps",                                                   \
    std::int32_t(const Site*, ThreadId, Task*, std::int32_t, Dependence*, std::int32_t,            \
                 Dependence*))                                                                     \
  X(begin_undeferred, "__kmpc_omp_task_begin_if0", void(const Site*, ThreadId, Task*))             \
  X(end_undeferred, "__kmpc_omp_task_complete_if0", void(const Site*, ThreadId, Task*))            \
  X(completion_event, "__kmpc_task_allow_completion_event",                                        \
    EventHandle(const Site*, ThreadId, Task*))                                                     \
  X(fulfill_event, "omp_fulfill_event", void(EventHandle))                                         \
  X(taskwait, "__kmpc_omp_taskwait", std::int32_t(const Site*, ThreadId))                          \
  X(taskwait_deps, "__kmpc_omp_taskwait_deps_51",                                                  \
    void(const Site*, ThreadId, std::int32_t, Dependence*, std::int32_t, Dependence*,              \
         std::int32_t))                                                                            \
  X(taskyield, "__kmpc_omp_taskyield", std::int32_t(const Site*, ThreadId, std::int32_t))          \
  X(taskgroup, "__kmpc_taskgroup", void(const Site*, ThreadId))                                    \
  X(end_taskgroup, "__kmpc_end_taskgroup", void(const Site*, ThreadId))                            \
  X(reduction_copy, "__kmpc_task_reduction_get_th_data",                                           \
    HostAddress(ThreadId, HostAddress, HostAddress))                                               \
  X(barrier, "__kmpc_barrier", void(const Site*, ThreadId))                                        \
  X(master, "__kmpc_master", std::int32_t(const Site*, ThreadId))                                  \
  X(masked, "__kmpc_masked", std::int32_t(const Site*, ThreadId, std::int32_t))                    \
  X(copyprivate, "__kmpc_copyprivate",                                                             \
    void(const Site*, ThreadId, std::size_t, HostAddress, Symbol, std::int32_t))                   \
  X(serial_region, "__kmpc_serialized_parallel", void(const Site*, ThreadId))                      \
  X(end_serial_region, "__kmpc_end_serialized_parallel", void(const Site*, ThreadId))              \
  X(fork_teams, "__kmpc_fork_teams", void(const Site*, std::int32_t, Microtask, ...))              \
  X(invoke_microtask, "__kmp_invoke_microtask",                                                    \
    int(Microtask, ThreadId, std::int32_t, std::int32_t, HostAddress*, HostAddress*))              \
  X(set_thread_limit, "__kmpc_set_thread_limit", void(const Site*, ThreadId, std::int32_t))        \
  X(level, "omp_get_level", int())                                                                 \
  X(ancestor_thread, "omp_get_ancestor_thread_num", int(int))                                      \
  X(team_size, "omp_get_num_threads", int())                                                       \
  X(cancellation, "omp_get_cancellation", int())                                                   \
  X(in_parallel, "omp_in_parallel", int())                                                         \
  X(in_final, "omp_in_final", int())                                                               \
  X(in_explicit_task, "omp_in_explicit_task", int())                                               \
  X(device_count, "omp_get_num_devices", int())                                                    \
  X(offload_policy, "__kmpc_get_target_offload", OffloadPolicy())                                  \
  X(default_device, "omp_get_default_device", int())                                               \
  X(register_binary, "__tgt_register_lib", void(Binary*))                                          \
  X(unregister_binary, "__tgt_unregister_lib", void(Binary*))                                      \
  X(kernel, "__tgt_target_kernel",                                                                 \
    int(const Site*, DeviceNumber, std::int32_t, std::int32_t, RegionId, KernelArguments*))        \
  X(data_begin, "__tgt_target_data_begin_mapper", DataFunction)                                    \
  X(data_end, "__tgt_target_data_end_mapper", DataFunction)                                        \
  X(data_update, "__tgt_target_data_update_mapper", DataFunction)                                  \
  X(data_begin_nowait, "__tgt_target_data_begin_nowait_mapper", NowaitDataFunction)                \
  X(data_end_nowait, "__tgt_target_data_end_nowait_mapper", NowaitDataFunction)                    \
  X(data_update_nowait, "__tgt_target_data_update_nowait_mapper", NowaitDataFunction)              \
  X(push_mapper_component, "__tgt_push_mapper_component",                                          \
    void(MapperState*, HostAddress, HostAddress, std::size_t, MapType, const MapName*))            \
  X(mapper_components, "__tgt_mapper_num_components", std::int64_t(MapperState*))                  \
  X(set_info_flag, "__tgt_set_info_flag", void(std::uint32_t))                                     \
  X(mapped_address, "omp_get_mapped_ptr", CUdeviceptr(HostAddress, int))                           \
  X(is_present, "omp_target_is_present", int(HostAddress, int))                                    \
  X(associate, "omp_target_associate_ptr",                                                         \
    int(HostAddress, CUdeviceptr, std::size_t, std::size_t, int))                                  \
  X(disassociate, "omp_target_disassociate_ptr", int(HostAddress, int))                            \
  X(interop_init, "__tgt_interop_init", InteropInit)                                               \
  X(interop_use, "__tgt_interop_use", InteropUse)                                                  \
  X(interop_destroy, "__tgt_interop_destroy", InteropUse)                                          \
  X(interop_int, "omp_get_interop_int", decltype(omp_get_interop_int))                             \
  X(interop_ptr, "omp_get_interop_ptr", decltype(omp_get_interop_ptr))                             \
  X(interop_str, "omp_get_interop_str", decltype(omp_get_interop_str))
// clang-format on

struct Functions {
#define FUNNEL_DECLARE(member, symbol, ...) std::add_pointer_t<__VA_ARGS__> member = nullptr;
  FUNNEL_LLVM_FUNCTIONS(FUNNEL_DECLARE)
#undef FUNNEL_DECLARE
};

/// Throws if the binary's entries have another layout than Funnel and its libomptarget read. That
/// happens if a library of another LLVM is opened later, or the linker drops its libomptarget.
void require_matching_llvm(const Binary& binary);

}  // namespace funnel::llvm
