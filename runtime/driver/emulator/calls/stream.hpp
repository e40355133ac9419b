// Driver calls on streams and events.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "driver/emulator/calls/call.hpp"
#include "driver/emulator/calls/launch.hpp"

namespace funnel::emulator::calls {

inline CUresult readiness(const Point& point) {
  return is_done(point) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

/// The end of a stream's work. The default stream also stands for the blocking streams.
inline Point end_of(Machine& machine, CUstream handle) {
  Stream& stream = machine.stream(handle);
  const bool is_default = &stream == &machine.device(stream.device).default_stream;
  return is_default ? machine.enqueue(stream, nullptr) : stream.tail;
}

inline bool has_room_for_stream(Machine& machine, CUdevice device) {
  if (machine.memory.free_bytes(device) >= kRoomForStream) return true;
  const auto is_there = [device](const auto& entry) { return entry.second.device == device; };
  return std::cmp_less(std::ranges::count_if(machine.streams, is_there), kStreamsOnFullDevice);
}

inline void stream_create(Call& call, CUstream* handle, unsigned flags) {
  const CUdevice device = call->current_device().number;
  require(handle != nullptr && flags <= CU_STREAM_NON_BLOCKING);
  require(has_room_for_stream(*call, device), CUDA_ERROR_OUT_OF_MEMORY);
  *handle = call->streams.add(
      {device, flags != CU_STREAM_NON_BLOCKING, nullptr, 0, ++call->streams_made});
}

// A priority only says which work a busy device prefers, and any order is allowed here.
inline void stream_create_with_priority(Call& call, CUstream* handle, unsigned flags,
                                        int /*priority*/) {
  stream_create(call, handle, flags);
}

inline void stream_wait_value(CallOf<kSubmission>& call, CUstream handle, CUdeviceptr address,
                              cuuint32_t value, unsigned flags) {
  Stream& stream = call->stream(handle);
  require(address != 0 && address % sizeof value == 0);
  require(flags == CU_STREAM_WAIT_VALUE_GEQ, CUDA_ERROR_NOT_SUPPORTED);
  const auto* const counter = reinterpret_cast<const std::atomic<std::uint32_t>*>(address);
  call->enqueue(stream, std::make_shared<const Work>(Await{counter, value}));
}

inline void launch_host_function(CallOf<kSubmission>& call, CUstream handle, CUhostFn function,
                                 void* argument) {
  Stream& stream = call->stream(handle);
  require(function != nullptr);
  call->enqueue(stream, std::make_shared<const Work>(HostCall{function, argument}));
}

inline void stream_destroy(Call& call, CUstream handle) {
  const Stream stream = call->streams.take(handle);
  Device& device = call->device(stream.device);
  Point& heir = stream.blocking ? device.default_stream.tail : device.orphans;
  heir = call->engine.submit(nullptr, std::array{heir, stream.tail});
}

inline CUresult stream_query(CallOf<kPoll>& call, CUstream handle) {
  const CUresult result = readiness(end_of(*call, handle));
  // libomptarget ends most target tasks by this call alone, and on a GPU their text has come out.
  if (result == CUDA_SUCCESS) call.flush_at_end(call->stream(handle).device);
  return result;
}

inline void stream_synchronize(CallOf<kSynchronization>& call, CUstream handle) {
  call.flush_at_end(call->stream(handle).device);
  call.wait(end_of(*call, handle));
}

inline void stream_wait_event(CallOf<kSubmission>& call, CUstream handle, CUevent event,
                              unsigned flags) {
  Stream& stream = call->stream(handle);
  const Point record = call->events.at(event).record;
  require(flags == CU_EVENT_WAIT_DEFAULT);
  if (call->keep_next_edge() && !is_done(record)) call->enqueue(stream, nullptr, record);
}

inline void launch_kernel(CallOf<kSubmission>& call, CUfunction function, unsigned grid_x,
                          unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                          unsigned block_z, unsigned shared_bytes, CUstream handle,
                          void** parameters, void** extra) {
  Stream& stream = call->stream(handle);
  Kernel kernel = make_kernel(*call, {function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                      shared_bytes, parameters, extra, nullptr, nullptr});
  require(kernel.function->device.value_or(stream.device) == stream.device,
          CUDA_ERROR_INVALID_HANDLE);
  call->fit_stacks(call->device(stream.device), kernel.function->resources.frame_bytes);
  ++stream.launches;
  call->enqueue(stream, std::make_shared<const Work>(std::move(kernel)));
}

inline void event_create(Call& call, CUevent* handle, unsigned flags) {
  constexpr unsigned kFlags = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING;
  const CUdevice device = call->current_device().number;
  require(handle != nullptr && (flags & ~kFlags) == 0);
  *handle = call->events.add({device, (flags & CU_EVENT_DISABLE_TIMING) == 0, nullptr});
}

inline void event_destroy(Call& call, CUevent handle) { call->events.take(handle); }

inline void event_record(CallOf<kSubmission>& call, CUevent handle, CUstream stream_handle) {
  Event& event = call->events.at(handle);
  Stream& stream = call->stream(stream_handle);
  require(event.device == stream.device, CUDA_ERROR_INVALID_HANDLE);
  event.record = call->enqueue(stream, nullptr);
  event.launches = stream.launches;
}

inline CUresult event_query(CallOf<kPoll>& call, CUevent handle) {
  return readiness(call->events.at(handle).record);
}

inline void event_synchronize(CallOf<kSynchronization>& call, CUevent handle) {
  const Event& event = call->events.at(handle);
  call.flush_at_end(event.device);
  call.wait(event.record);
}

// A twin's time on a CPU says nothing about the kernel's, so elapsed times are made up, in
// milliseconds. The scheduler treats the two lengths differently, and seeds alternate between them.
inline constexpr float kBriefLaunch = 0.001F;
inline constexpr float kLongerLaunch = 0.035F;

inline void event_elapsed_time(CallOf<kUnsafe>& call, float* milliseconds, CUevent first,
                               CUevent second) {
  const Event& start = call->events.at(first);
  const Event& end = call->events.at(second);
  require(start.timed && end.timed && start.record != nullptr && end.record != nullptr &&
              start.device == end.device,
          CUDA_ERROR_INVALID_HANDLE);
  require(is_done(start.record) && is_done(end.record), CUDA_ERROR_NOT_READY);
  const float each = call->options.seed.value_or(1) % 2 == 1 ? kBriefLaunch : kLongerLaunch;
  required(milliseconds) =
      each * (static_cast<float>(end.launches) - static_cast<float>(start.launches));
}

}  // namespace funnel::emulator::calls
