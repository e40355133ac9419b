// Driver calls on streams and events.
#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "driver/emulator/calls/call.hpp"
#include "driver/emulator/calls/launch.hpp"

namespace funnel::emulator {
namespace {

CUresult readiness(const Point& point) {
  return is_done(point) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

/// The end of a stream's work. The default stream also stands for the blocking streams.
Point end_of(Machine& machine, CUstream handle) {
  Stream& stream = machine.stream(handle);
  const bool is_default = &stream == &machine.device(stream.device).default_stream;
  return is_default ? machine.enqueue(stream, nullptr) : stream.tail;
}

bool has_room_for_stream(Machine& machine, CUdevice device) {
  if (machine.memory.free_bytes(device) >= kRoomForStream) return true;
  const auto is_there = [device](const auto& entry) { return entry.second.device == device; };
  return std::cmp_less(std::ranges::count_if(machine.streams, is_there), kStreamsOnFullDevice);
}

void stream_create(Call& call, CUstream* handle, unsigned flags) {
  const CUdevice device = call->current_device().number;
  require(handle != nullptr && flags <= CU_STREAM_NON_BLOCKING);
  require(has_room_for_stream(*call, device), CUDA_ERROR_OUT_OF_MEMORY);
  *handle = call->streams.add(
      {device, flags != CU_STREAM_NON_BLOCKING, nullptr, 0, ++call->streams_made});
}

// A priority only says which work a busy device prefers, and any order is allowed here.
void stream_create_with_priority(Call& call, CUstream* handle, unsigned flags, int /*priority*/) {
  stream_create(call, handle, flags);
}

void stream_wait_value(Call& call, CUstream handle, CUdeviceptr address, cuuint32_t value,
                       unsigned flags) {
  Stream& stream = call->stream(handle);
  require(address != 0 && address % sizeof value == 0);
  require(flags == CU_STREAM_WAIT_VALUE_GEQ, CUDA_ERROR_NOT_SUPPORTED);
  const auto* const counter = reinterpret_cast<const std::atomic<std::uint32_t>*>(address);
  call->enqueue(stream, std::make_shared<const Work>(Await{counter, value}));
}

void launch_host_function(Call& call, CUstream handle, CUhostFn function, void* argument) {
  Stream& stream = call->stream(handle);
  require(function != nullptr);
  call->enqueue(stream, std::make_shared<const Work>(HostCall{function, argument}));
}

void stream_destroy(Call& call, CUstream handle) {
  const Stream stream = call->streams.take(handle);
  Device& device = call->device(stream.device);
  Point& heir = stream.blocking ? device.default_stream.tail : device.orphans;
  heir = call->engine.submit(nullptr, std::array{heir, stream.tail});
}

CUresult stream_query(Call& call, CUstream handle) {
  call->capture.check_unsafe_call();
  return readiness(end_of(*call, handle));
}

void stream_synchronize(Call& call, CUstream handle) {
  call->capture.check_unsafe_call();
  call.wait(end_of(*call, handle));
}

void stream_wait_event(Call& call, CUstream handle, CUevent event, unsigned flags) {
  Stream& stream = call->stream(handle);
  const Point record = call->events.at(event).record;
  require(flags == CU_EVENT_WAIT_DEFAULT);
  if (call->keep_next_edge() && !is_done(record)) call->enqueue(stream, nullptr, record);
}

void launch_kernel(Call& call, CUfunction function, unsigned grid_x, unsigned grid_y,
                   unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                   unsigned shared_bytes, CUstream handle, void** parameters, void** extra) {
  Stream& stream = call->stream(handle);
  Kernel kernel = make_kernel(*call, {function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                      shared_bytes, parameters, extra, nullptr, nullptr});
  require(kernel.function->device.value_or(stream.device) == stream.device,
          CUDA_ERROR_INVALID_HANDLE);
  call->fit_stacks(call->device(stream.device), kernel.function->resources.frame_bytes);
  ++stream.launches;
  call->enqueue(stream, std::make_shared<const Work>(std::move(kernel)));
}

void event_create(Call& call, CUevent* handle, unsigned flags) {
  constexpr unsigned kFlags = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING;
  const CUdevice device = call->current_device().number;
  require(handle != nullptr && (flags & ~kFlags) == 0);
  *handle = call->events.add({device, (flags & CU_EVENT_DISABLE_TIMING) == 0, nullptr});
}

void event_destroy(Call& call, CUevent handle) { call->events.take(handle); }

void event_record(Call& call, CUevent handle, CUstream stream_handle) {
  Event& event = call->events.at(handle);
  Stream& stream = call->stream(stream_handle);
  require(event.device == stream.device, CUDA_ERROR_INVALID_HANDLE);
  event.record = call->enqueue(stream, nullptr);
  event.launches = stream.launches;
}

CUresult event_query(Call& call, CUevent handle) {
  call->capture.check_unsafe_call();
  return readiness(call->events.at(handle).record);
}

void event_synchronize(Call& call, CUevent handle) {
  call->capture.check_unsafe_call();
  call.wait(call->events.at(handle).record);
}

// A twin's time on a CPU says nothing about the kernel's, so elapsed times are made up, in
// milliseconds. The scheduler treats the two lengths differently, and seeds alternate between them.
constexpr float kBriefLaunch = 0.001F;
constexpr float kLongerLaunch = 0.035F;

void event_elapsed_time(Call& call, float* milliseconds, CUevent first, CUevent second) {
  call->capture.check_unsafe_call();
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

}  // namespace

void add_stream_calls(driver::Table& table) {
  using enum CallKind;
  table.stream_create = entry<stream_create>;
  table.stream_create_with_priority = entry<stream_create_with_priority>;
  table.stream_wait_value = entry<stream_wait_value, kSubmission>;
  table.launch_host_function = entry<launch_host_function, kSubmission>;
  table.stream_destroy = entry<stream_destroy>;
  table.stream_query = entry<stream_query, kPoll>;
  table.stream_synchronize = entry<stream_synchronize>;
  table.stream_wait_event = entry<stream_wait_event, kSubmission>;
  table.launch_kernel = entry<launch_kernel, kSubmission>;
  table.event_create = entry<event_create>;
  table.event_destroy = entry<event_destroy>;
  table.event_record = entry<event_record, kSubmission>;
  table.event_query = entry<event_query, kPoll>;
  table.event_synchronize = entry<event_synchronize>;
  table.event_elapsed_time = entry<event_elapsed_time>;
}

}  // namespace funnel::emulator
