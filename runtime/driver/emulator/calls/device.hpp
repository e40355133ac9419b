// Driver calls on devices and their contexts.
#pragma once

#include <algorithm>
#include <cstdio>
#include <utility>

#include "driver/emulator/calls/call.hpp"
#include "driver/emulator/calls/limits.hpp"
#include "driver/emulator/twin/registry.hpp"

namespace funnel::emulator::calls {

inline void init(CallOf<kInformation>& call, unsigned flags) {
  require(flags == 0);
  require(!call->devices.empty(), CUDA_ERROR_NO_DEVICE);
}

inline void driver_get_version(CallOf<kInformation>& /*call*/, int* version) {
  required(version) = CUDA_VERSION;
}

inline void device_get(CallOf<kInformation>& call, CUdevice* device, int ordinal) {
  required(device) = call->device(ordinal).number;
}

inline void device_get_count(CallOf<kInformation>& call, int* count) {
  required(count) = static_cast<int>(call->devices.size());
}

inline void device_get_name(CallOf<kInformation>& call, char* name, int size, CUdevice device) {
  require(name != nullptr && size > 0);
  std::snprintf(name, static_cast<std::size_t>(size), "Funnel emulator %d",
                call->device(device).number);
}

inline void device_get_uuid(CallOf<kUncounted>& call, CUuuid* uuid, CUdevice device) {
  required(uuid) = {{static_cast<char>(call->device(device).number + 1)}};
}

inline unsigned attribute_value(CUdevice_attribute attribute, const Options& options) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES:
      return options.shares_page_tables ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return compute_capability() / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return compute_capability() % 10;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
      return kMaxBlockThreads;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
      return kMaxBlockZ;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
      return kMaxGridX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
      return kMaxGridYZ;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return kMaxSharedBytes;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return 32;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return kResidentThreads / kMaxResidentThreads;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return kMaxResidentThreads;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
      return 65536;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
      return 1'000'000;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
      return 2;
    case CU_DEVICE_ATTRIBUTE_GPU_OVERLAP:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS:
      return 1;
    default:
      require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
      return 0;
  }
}

inline void device_get_attribute(CallOf<kInformation>& call, int* value,
                                 CUdevice_attribute attribute, CUdevice device) {
  call->check_device(device);
  required(value) = static_cast<int>(attribute_value(attribute, call->options));
}

inline void device_total_mem(CallOf<kInformation>& call, std::size_t* bytes, CUdevice device) {
  call->check_device(device);
  required(bytes) = call->options.memory;
}

inline void device_can_access_peer(CallOf<kInformation>& call, int* can, CUdevice device,
                                   CUdevice peer) {
  required(can) = call->device(device).number != call->device(peer).number ? 1 : 0;
}

inline void primary_ctx_retain(Call& call, CUcontext* context, CUdevice number) {
  Device& device = call->device(number);
  required(context) = device.context;
  ++device.retained;
  if (!device.id) device.id = ++call->contexts_made;
}

/// Destroys the context with everything in it. Its work must have ended.
inline void destroy_context(Call& call, Device& device) {
  const auto on_device = [&](const auto& object) { return object.device == device.number; };
  std::vector<std::unique_ptr<TwinLibrary>> libraries;
  for (auto& [handle, module] : call->modules) {
    if (!on_device(module)) continue;
    call->constants.remove(module.library->constant_variables());
    libraries.push_back(std::move(module.library));
  }
  call->modules.erase_if(on_device);
  call->functions.erase_if([&](const auto& function) { return on_device(*function); });
  call->streams.erase_if(on_device);
  call->events.erase_if(on_device);
  call->executables.erase_if(on_device);
  call->graphs.erase_if([&](const Graph& graph) { return graph.context == device.context; });
  call->nodes.erase_if([&](NodePlace node) { return call->graphs.find(node.graph) == nullptr; });
  call->memory.release_all(device.number);
  call->resize_stacks(device, kDefaultStackBytes);
  device.id.reset();
  device.limits = default_limits();
  device.peers.clear();
  call.without_lock([&] {
    device.output->reset();
    libraries.clear();
  });
}

inline void primary_ctx_release(CallOf<kInformation>& call, CUdevice number) {
  Device& device = call->device(number);
  require(device.retained > 0, CUDA_ERROR_INVALID_CONTEXT);
  // After a fault, kernels may still be running in the context's memory.
  if (--device.retained > 0 || call->engine.fault() != CUDA_SUCCESS) return;
  call.wait(call->end_of_work(device));
  if (device.retained == 0) destroy_context(call, device);
}

inline void primary_ctx_reset(CallOf<kUncounted>& call, CUdevice number) {
  Device& device = call->device(number);
  call.wait(call->end_of_work(device));
  destroy_context(call, device);
}

inline void primary_ctx_get_state(CallOf<kInformation>& call, CUdevice number, unsigned* flags,
                                  int* active) {
  const Device& device = call->device(number);
  required(flags) = device.flags;
  required(active) = device.id ? 1 : 0;
}

inline void primary_ctx_set_flags(Call& call, CUdevice number, unsigned flags) {
  require(flags <= CU_CTX_FLAGS_MASK);
  call->device(number).flags = flags;
}

inline bool is_context(const Machine& machine, CUcontext context) {
  return std::ranges::find(machine.devices, context, &Device::context) != machine.devices.end();
}

inline void ctx_set_current(CallOf<kInformation>& call, CUcontext context) {
  require(context == nullptr || is_context(*call, context), CUDA_ERROR_INVALID_CONTEXT);
  current_context = context;
}

inline void ctx_get_current(CallOf<kUncounted>& call, CUcontext* context) {
  // A thread may still hold a context from before the latest start().
  required(context) = is_context(*call, current_context) ? current_context : nullptr;
}

inline void ctx_get_device(CallOf<kInformation>& call, CUdevice* device) {
  required(device) = call->current_device().number;
}

inline void ctx_get_id(CallOf<kUncounted>& call, CUcontext context, unsigned long long* id) {
  required(id) = call->device_of(context != nullptr ? context : current_context).id.value_or(0);
}

// It touches only the calling thread's state, so it needs no lock.
inline CUresult exchange_capture_mode(CUstreamCaptureMode* mode) {
  if (mode == nullptr || *mode > CU_STREAM_CAPTURE_MODE_RELAXED) return CUDA_ERROR_INVALID_VALUE;
  std::swap(*mode, capture_mode_of_this_thread);
  return CUDA_SUCCESS;
}

inline std::size_t& limit_of(Device& device, CUlimit limit) {
  const auto found = device.limits.find(limit);
  require(found != device.limits.end(), CUDA_ERROR_UNSUPPORTED_LIMIT);
  return found->second;
}

inline void ctx_get_limit(Call& call, std::size_t* value, CUlimit limit) {
  required(value) = limit_of(call->current_device(), limit);
}

inline void ctx_set_limit(CallOf<kUnsafe>& call, CUlimit limit, std::size_t value) {
  Device& device = call->current_device();
  if (limit == CU_LIMIT_STACK_SIZE) call->resize_stacks(device, value);
  if (limit == CU_LIMIT_PRINTF_FIFO_SIZE) device.output->resize(value);
  limit_of(device, limit) = value;
}

inline void ctx_synchronize(CallOf<kSynchronization>& call) {
  call->capture.check_conflicting_call();
  const Device& device = call->current_device();
  call.flush_at_end(device.number);
  call.wait(call->end_of_work(device));
}

inline void ctx_enable_peer_access(Call& call, CUcontext context, unsigned flags) {
  Device& device = call->current_device();
  const CUdevice peer = call->device_of(context).number;
  require(flags == 0);
  require(peer != device.number, CUDA_ERROR_INVALID_DEVICE);
  require(device.peers.insert(peer).second, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
}

}  // namespace funnel::emulator::calls
