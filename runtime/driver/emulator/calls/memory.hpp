// Driver calls that allocate, describe and copy memory.
#pragma once

#include <span>

#include "driver/emulator/calls/call.hpp"

namespace funnel::emulator::calls {

inline void mem_get_info(Call& call, std::size_t* free, std::size_t* total) {
  required(free) = call->memory.free_bytes(call->current_device().number);
  required(total) = call->options.memory;
}

inline void allocate(Call& call, MemoryKind kind, CUdeviceptr* address, std::size_t size) {
  const CUdevice device = call->current_device().number;
  require(address != nullptr && size > 0);
  *address = address_of(call->memory.allocate(kind, device, size));
}

inline void mem_alloc(CallOf<kAllocation>& call, CUdeviceptr* address, std::size_t size) {
  allocate(call, MemoryKind::kDevice, address, size);
}

inline void mem_alloc_managed(CallOf<kAllocation>& call, CUdeviceptr* address, std::size_t size,
                              unsigned flags) {
  require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
  allocate(call, MemoryKind::kManaged, address, size);
}

inline void mem_host_alloc(CallOf<kAllocation>& call, void** pointer, std::size_t size,
                           unsigned flags) {
  constexpr unsigned kFlags =
      CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
  const CUdevice device = call->current_device().number;
  require(pointer != nullptr && (flags & ~kFlags) == 0);
  *pointer = size == 0 ? nullptr : call->memory.allocate(MemoryKind::kPinned, device, size);
}

inline Allocation starting_at(const Memory& memory, const std::byte* start) {
  const Allocation allocation = required(memory.find(start));
  require(allocation.bytes.data() == start);
  return allocation;
}

inline void mem_free(CallOf<kUnsafe>& call, CUdeviceptr address) {
  if (address == 0) return;
  const Allocation allocation = starting_at(call->memory, to_pointer(address));
  require(allocation.kind == MemoryKind::kDevice || allocation.kind == MemoryKind::kManaged);
  call.wait(call->end_of_work(call->device(allocation.device)));
  call->memory.release(allocation.bytes.data());
}

inline void mem_free_host(CallOf<kUnsafe>& call, void* pointer) {
  if (pointer == nullptr) return;
  const Allocation allocation = starting_at(call->memory, static_cast<std::byte*>(pointer));
  require(allocation.kind == MemoryKind::kPinned);
  for (const Device& device : call->devices) call.wait(call->end_of_work(device));
  call->memory.release(allocation.bytes.data());
}

inline void describe(const Allocation* allocation, CUpointer_attribute attribute, void* answer) {
  const bool known = allocation != nullptr;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: {
      const bool pinned = known && allocation->kind == MemoryKind::kPinned;
      const unsigned type = pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
      required(static_cast<unsigned*>(answer)) = known ? type : 0;
      break;
    }
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      required(static_cast<unsigned*>(answer)) =
          known && allocation->kind == MemoryKind::kManaged ? 1 : 0;
      break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      required(static_cast<int*>(answer)) = known ? allocation->device : CU_DEVICE_INVALID;
      break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      required(static_cast<CUdeviceptr*>(answer)) =
          known ? address_of(allocation->bytes.data()) : 0;
      break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      required(static_cast<std::size_t*>(answer)) = known ? allocation->bytes.size() : 0;
      break;
    default:
      throw Refusal{CUDA_ERROR_NOT_SUPPORTED};
  }
}

inline void pointer_get_attributes(CallOf<kInformation>& call, unsigned count,
                                   const CUpointer_attribute* attributes, void* const* answers,
                                   CUdeviceptr address) {
  require(count > 0 && attributes != nullptr && answers != nullptr);
  const Allocation* const allocation = call->memory.find(to_pointer(address));
  for (unsigned i = 0; i < count; ++i) describe(allocation, attributes[i], answers[i]);
}

/// Checks the host end of a copy, which is either pageable or wholly inside one allocation.
inline bool is_pageable(const Memory& memory, std::span<const std::byte> range) {
  require(range.data() != nullptr);
  if (memory.find(range.data()) == nullptr) return true;
  memory.holding(range);
  return false;
}

inline Stream& copy_stream(Call& call, CUstream handle) {
  call->check_current_context();
  return call->stream(handle);
}

inline void copy_to_device_async(CallOf<kSubmission>& call, CUdeviceptr address, const void* host,
                                 std::size_t size, CUstream handle) {
  Stream& stream = copy_stream(call, handle);
  if (size == 0) return;
  const std::span source{static_cast<const std::byte*>(host), size};
  Copy copy{to_pointer(address), source, driver::Activity::Kind::upload};
  call->memory.holding({copy.destination, size});
  if (is_pageable(call->memory, source)) {
    copy.staged = std::make_shared<std::vector<std::byte>>(source.begin(), source.end());
    copy.source = *copy.staged;
  }
  call->enqueue(stream, std::make_shared<const Work>(std::move(copy)));
}

inline void copy_to_host_async(CallOf<kSubmission>& call, void* host, CUdeviceptr address,
                               std::size_t size, CUstream handle) {
  Stream& stream = copy_stream(call, handle);
  if (size == 0) return;
  const Copy copy{
      static_cast<std::byte*>(host), {to_pointer(address), size}, driver::Activity::Kind::download};
  call->memory.holding(copy.source);
  const bool pageable = is_pageable(call->memory, {copy.destination, size});
  const Point copied = call->enqueue(stream, std::make_shared<const Work>(copy));
  if (pageable) call.wait(copied);
}

/// From pageable memory this returns once the source is staged, before the device has the data.
inline void copy_to_device(CallOf<kSubmission>& call, CUdeviceptr address, const void* host,
                           std::size_t size) {
  call->capture.check_unsafe_call();
  call.flush_at_end(call->current_device().number);
  call.wait(call->enqueue(call->stream(nullptr), nullptr));
  copy_to_device_async(call, address, host, size, nullptr);
  if (call->memory.find(static_cast<const std::byte*>(host)) != nullptr) {
    call.wait(call->stream(nullptr).tail);
  }
}

inline void copy_to_host(CallOf<kSubmission>& call, void* host, CUdeviceptr address,
                         std::size_t size) {
  call->capture.check_unsafe_call();
  call.flush_at_end(call->current_device().number);
  copy_to_host_async(call, host, address, size, nullptr);
  call.wait(call->stream(nullptr).tail);
}

inline void copy_on_device_async(CallOf<kSubmission>& call, CUdeviceptr to, CUdeviceptr from,
                                 std::size_t size, CUstream handle) {
  Stream& stream = copy_stream(call, handle);
  if (size == 0) return;
  const Copy copy{to_pointer(to), {to_pointer(from), size}};
  call->memory.holding(copy.source);
  call->memory.holding({copy.destination, size});
  call->enqueue(stream, std::make_shared<const Work>(copy));
}

/// The addresses decide where the memory is. libomptarget passes the two contexts swapped.
inline void copy_peer_async(CallOf<kSubmission>& call, CUdeviceptr to, CUcontext to_context,
                            CUdeviceptr from, CUcontext from_context, std::size_t size,
                            CUstream stream) {
  call->check_context(to_context);
  call->check_context(from_context);
  copy_on_device_async(call, to, from, size, stream);
}

}  // namespace funnel::emulator::calls
