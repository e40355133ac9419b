// The CUDA driver as one table of functions. NVIDIA's library fills it, or the emulator does.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <funnel/kernel.hpp>

// X(member, exported symbol, function pointer type). The types are the versioned ones, so the table
// means the same under every toolkit from CUDA 12 on.
// clang-format off
#define FUNNEL_DRIVER_FUNCTIONS(X)                                                                 \
  X(init, cuInit, PFN_cuInit_v2000)                                                                \
  X(driver_get_version, cuDriverGetVersion, PFN_cuDriverGetVersion_v2020)                          \
  X(get_error_name, cuGetErrorName, PFN_cuGetErrorName_v6000)                                      \
  X(get_error_string, cuGetErrorString, PFN_cuGetErrorString_v6000)                                \
  X(device_get, cuDeviceGet, PFN_cuDeviceGet_v2000)                                                \
  X(device_get_count, cuDeviceGetCount, PFN_cuDeviceGetCount_v2000)                                \
  X(device_get_name, cuDeviceGetName, PFN_cuDeviceGetName_v2000)                                   \
  X(device_get_attribute, cuDeviceGetAttribute, PFN_cuDeviceGetAttribute_v2000)                    \
  X(device_total_mem, cuDeviceTotalMem_v2, PFN_cuDeviceTotalMem_v3020)                             \
  X(device_can_access_peer, cuDeviceCanAccessPeer, PFN_cuDeviceCanAccessPeer_v4000)                \
  X(primary_ctx_retain, cuDevicePrimaryCtxRetain, PFN_cuDevicePrimaryCtxRetain_v7000)              \
  X(primary_ctx_release, cuDevicePrimaryCtxRelease_v2, PFN_cuDevicePrimaryCtxRelease_v11000)       \
  X(primary_ctx_reset, cuDevicePrimaryCtxReset_v2, PFN_cuDevicePrimaryCtxReset_v11000)             \
  X(primary_ctx_get_state, cuDevicePrimaryCtxGetState, PFN_cuDevicePrimaryCtxGetState_v7000)       \
  X(primary_ctx_set_flags, cuDevicePrimaryCtxSetFlags_v2, PFN_cuDevicePrimaryCtxSetFlags_v11000)   \
  X(ctx_set_current, cuCtxSetCurrent, PFN_cuCtxSetCurrent_v4000)                                   \
  X(ctx_get_current, cuCtxGetCurrent, PFN_cuCtxGetCurrent_v4000)                                   \
  X(ctx_get_device, cuCtxGetDevice, PFN_cuCtxGetDevice_v2000)                                      \
  X(ctx_get_id, cuCtxGetId, PFN_cuCtxGetId_v12000)                                                 \
  X(ctx_get_limit, cuCtxGetLimit, PFN_cuCtxGetLimit_v3010)                                         \
  X(ctx_set_limit, cuCtxSetLimit, PFN_cuCtxSetLimit_v3010)                                         \
  X(ctx_synchronize, cuCtxSynchronize, PFN_cuCtxSynchronize_v2000)                                 \
  X(ctx_enable_peer_access, cuCtxEnablePeerAccess, PFN_cuCtxEnablePeerAccess_v4000)                \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode,                                      \
    PFN_cuThreadExchangeStreamCaptureMode_v10010)                                                  \
  X(module_load, cuModuleLoadDataEx, PFN_cuModuleLoadDataEx_v2010)                                 \
  X(module_unload, cuModuleUnload, PFN_cuModuleUnload_v2000)                                       \
  X(module_get_function, cuModuleGetFunction, PFN_cuModuleGetFunction_v2000)                       \
  X(module_get_global, cuModuleGetGlobal_v2, PFN_cuModuleGetGlobal_v3020)                          \
  X(func_get_attribute, cuFuncGetAttribute, PFN_cuFuncGetAttribute_v2020)                          \
  X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor,                                        \
    PFN_cuOccupancyMaxActiveBlocksPerMultiprocessor_v6050)                                         \
  X(mem_get_info, cuMemGetInfo_v2, PFN_cuMemGetInfo_v3020)                                         \
  X(mem_alloc, cuMemAlloc_v2, PFN_cuMemAlloc_v3020)                                                \
  X(mem_free, cuMemFree_v2, PFN_cuMemFree_v3020)                                                   \
  X(mem_alloc_managed, cuMemAllocManaged, PFN_cuMemAllocManaged_v6000)                             \
  X(mem_host_alloc, cuMemHostAlloc, PFN_cuMemHostAlloc_v2020)                                      \
  X(mem_free_host, cuMemFreeHost, PFN_cuMemFreeHost_v2000)                                         \
  X(pointer_get_attributes, cuPointerGetAttributes, PFN_cuPointerGetAttributes_v7000)              \
  X(copy_to_device, cuMemcpyHtoD_v2, PFN_cuMemcpyHtoD_v3020)                                       \
  X(copy_to_host, cuMemcpyDtoH_v2, PFN_cuMemcpyDtoH_v3020)                                         \
  X(copy_to_device_async, cuMemcpyHtoDAsync_v2, PFN_cuMemcpyHtoDAsync_v3020)                       \
  X(copy_to_host_async, cuMemcpyDtoHAsync_v2, PFN_cuMemcpyDtoHAsync_v3020)                         \
  X(copy_on_device_async, cuMemcpyDtoDAsync_v2, PFN_cuMemcpyDtoDAsync_v3020)                       \
  X(copy_peer_async, cuMemcpyPeerAsync, PFN_cuMemcpyPeerAsync_v4000)                               \
  X(launch_kernel, cuLaunchKernel, PFN_cuLaunchKernel_v4000)                                       \
  X(stream_create, cuStreamCreate, PFN_cuStreamCreate_v2000)                                       \
  X(stream_create_with_priority, cuStreamCreateWithPriority, PFN_cuStreamCreateWithPriority_v5050) \
  X(stream_wait_value, cuStreamWaitValue32_v2, PFN_cuStreamWaitValue32_v11070)                     \
  X(launch_host_function, cuLaunchHostFunc, PFN_cuLaunchHostFunc_v10000)                           \
  X(stream_destroy, cuStreamDestroy_v2, PFN_cuStreamDestroy_v4000)                                 \
  X(stream_query, cuStreamQuery, PFN_cuStreamQuery_v2000)                                          \
  X(stream_synchronize, cuStreamSynchronize, PFN_cuStreamSynchronize_v2000)                        \
  X(stream_wait_event, cuStreamWaitEvent, PFN_cuStreamWaitEvent_v3020)                             \
  X(event_create, cuEventCreate, PFN_cuEventCreate_v2000)                                          \
  X(event_destroy, cuEventDestroy_v2, PFN_cuEventDestroy_v4000)                                    \
  X(event_record, cuEventRecord, PFN_cuEventRecord_v2000)                                          \
  X(event_query, cuEventQuery, PFN_cuEventQuery_v2000)                                             \
  X(event_synchronize, cuEventSynchronize, PFN_cuEventSynchronize_v2000)                           \
  X(event_elapsed_time, cuEventElapsedTime, PFN_cuEventElapsedTime_v2000)                          \
  X(graph_create, cuGraphCreate, PFN_cuGraphCreate_v10000)                                         \
  X(graph_destroy, cuGraphDestroy, PFN_cuGraphDestroy_v10000)                                      \
  X(graph_add_kernel_node, cuGraphAddKernelNode_v2, PFN_cuGraphAddKernelNode_v12000)               \
  X(graph_instantiate, cuGraphInstantiateWithFlags, PFN_cuGraphInstantiateWithFlags_v11040)        \
  X(graph_exec_destroy, cuGraphExecDestroy, PFN_cuGraphExecDestroy_v10000)                         \
  X(graph_exec_set_kernel, cuGraphExecKernelNodeSetParams_v2,                                      \
    PFN_cuGraphExecKernelNodeSetParams_v12000)                                                     \
  X(graph_launch, cuGraphLaunch, PFN_cuGraphLaunch_v10000)
// clang-format on

namespace funnel::driver {

struct Table {
#define FUNNEL_DECLARE(member, symbol, type) type member = nullptr;
  FUNNEL_DRIVER_FUNCTIONS(FUNNEL_DECLARE)
#undef FUNNEL_DECLARE

#if CUDA_VERSION >= 12030
  /// Null with a driver that is older than CUDA 12.3.
  PFN_cuGraphAddDependencies_v12030 graph_add_edges = nullptr;
#endif

  /// Only libomptarget 22 calls these. The last is null with a driver that is older than CUDA 12.4.
  PFN_cuDeviceGetUuid_v11040 device_get_uuid = nullptr;
  PFN_cuFuncSetAttribute_v9000 func_set_attribute = nullptr;
  CUresult (*func_get_parameter)(CUfunction, std::size_t index, std::size_t* offset,
                                 std::size_t* size) = nullptr;

  /// Only the emulator has this. It makes a function from a handwritten kernel's CPU twin.
  CUfunction (*register_twin)(const KernelCode& code) = nullptr;
};

}  // namespace funnel::driver
