#include "driver/emulator/machine.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "driver/emulator/twin/registry.hpp"

namespace funnel::emulator {

Machine::Machine(const Options& options)
    : options{options},
      memory{std::max(options.devices, 0), options.memory, options.seed.has_value()},
      engine{options.seed} {
  for (CUdevice number = 0; number < options.devices; ++number) devices.emplace_back(number);
}

void Machine::check_device(CUdevice number) const {
  require(number >= 0 && number < options.devices, CUDA_ERROR_INVALID_DEVICE);
}

Device& Machine::device(CUdevice number) {
  check_device(number);
  return devices[static_cast<std::size_t>(number)];
}

Device& Machine::device_of(CUcontext context) {
  const auto found = std::ranges::find(devices, context, &Device::context);
  require(found != devices.end(), CUDA_ERROR_INVALID_CONTEXT);
  require(found->id.has_value(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *found;
}

Device& Machine::current_device() { return device_of(current_context); }

Stream& Machine::stream(CUstream handle) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD) {
    return current_device().default_stream;
  }
  return streams.at(handle);
}

std::shared_ptr<const Function> Machine::function(CUfunction handle) {
  if (const auto* const found = functions.find(handle)) return *found;
  auto handwritten = registered_function(handle);
  require(handwritten != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return handwritten;
}

void Machine::resize_stacks(Device& device, std::size_t bytes) {
  require(bytes <= kMaxStackBytes);
  const auto memory_for = [](std::size_t each) {
    return each > kDefaultStackBytes ? each * kResidentThreads : 0;
  };
  std::size_t& limit = device.limits.at(CU_LIMIT_STACK_SIZE);
  memory.resize_reserve(device.number, memory_for(limit), memory_for(bytes));
  limit = bytes;
}

void Machine::fit_stacks(Device& device, std::size_t frame_bytes) {
  if (frame_bytes > device.limits.at(CU_LIMIT_STACK_SIZE)) resize_stacks(device, frame_bytes);
}

Point Machine::enqueue(Stream& stream, SharedWork work, Point after) {
  Device& owner = device(stream.device);
  Point implicit = stream.blocking ? owner.default_stream.tail : nullptr;
  if (&stream == &owner.default_stream) {
    std::vector<Point> tails;
    for (const auto& [handle, other] : streams) {
      if (other.blocking && other.device == stream.device) tails.push_back(other.tail);
    }
    implicit = engine.submit(nullptr, tails);
  }
  stream.tail = engine.submit(std::move(work),
                              std::array{stream.tail, std::move(implicit), std::move(after)});
  place(*stream.tail, stream);
  return stream.tail;
}

void Machine::place(Operation& operation, const Stream& stream) {
  operation.site = {device(stream.device).output.get(), &constants};
  if (engine.sink == nullptr || operation.work == nullptr) return;
  driver::Activity activity;
  if (const auto* const copy = std::get_if<Copy>(operation.work.get())) {
    activity.kind = copy->kind;
    activity.bytes = copy->source.size();
  } else if (!std::holds_alternative<Kernel>(*operation.work)) {
    return;
  }
  activity.tag = driver::Tagging::current();
  activity.node = operation.number;
  activity.device = static_cast<std::uint32_t>(stream.device);
  activity.stream = stream.number;
  operation.activity = std::make_unique<driver::Activity>(activity);
}

Point Machine::end_of_work(const Device& device) {
  std::vector<Point> tails{device.default_stream.tail, device.orphans};
  for (const auto& [handle, stream] : streams) {
    if (stream.device == device.number && !is_done(stream.tail)) tails.push_back(stream.tail);
  }
  return engine.submit(nullptr, tails);
}

}  // namespace funnel::emulator
