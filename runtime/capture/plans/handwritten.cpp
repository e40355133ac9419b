#include "capture/plans/handwritten.hpp"

#include <fmt/core.h>

#include <cstring>
#include <mutex>

#include "capture/data/handover.hpp"
#include "llvm/offloading.hpp"

namespace funnel::capture {
namespace {

constexpr std::uint32_t kMostBlockThreads = 1024;

bool fits(Dim3 size, Dim3 most) { return size.x <= most.x && size.y <= most.y && size.z <= most.z; }

void check_grid(const KernelCode& code, const Grid& grid) {
  const auto [blocks, threads, shared_bytes] = grid;
  if (!fits(threads, {kMostBlockThreads, kMostBlockThreads, 64}) || threads.count() == 0 ||
      threads.count() > kMostBlockThreads) {
    throw Error{
        fmt::format("the kernel '{}' cannot have blocks of {} x {} x {} threads; give a block 1 to "
                    "1024 threads, and at most 64 in z",
                    code.name, threads.x, threads.y, threads.z)};
  }
  if (!fits(blocks, {INT32_MAX, UINT16_MAX, UINT16_MAX})) {
    throw Error{
        fmt::format("the kernel '{}' cannot have {} x {} x {} blocks; keep x below 2^31, and y and "
                    "z below 65536",
                    code.name, blocks.x, blocks.y, blocks.z)};
  }
}

/// The host memory that is to be translated; empty if there is none.
HostRange mapped_range(const Operand& operand) {
  if (!operand.translated_at || operand.address == nullptr) return {};
  return {reinterpret_cast<HostAddress>(operand.address), operand.size};
}

void set_pointer(driver::Launch& launch, const Operand& operand, CUdeviceptr address) {
  if (operand.translated_at) launch.parameters[*operand.translated_at / sizeof address] = address;
}

}  // namespace

void HandwrittenCall::assign(const LaunchRequest& request) {
  check_grid(*request.code, request.grid);
  code = request.code;
  grid = request.grid;
  const auto narrow = [](std::uint32_t size) { return static_cast<std::uint16_t>(size); };
  launch.geometry = {grid.blocks.x,         grid.threads.x,        grid.shared_bytes,
                     narrow(grid.blocks.y), narrow(grid.blocks.z), narrow(grid.threads.y),
                     narrow(grid.threads.z)};
  const std::size_t size = request.parameters.size();
  constexpr std::size_t kSlot = sizeof(std::uint64_t);
  launch.parameters.assign((size + kSlot - 1) / kSlot, 0);
  launch.padding = static_cast<std::uint8_t>((launch.parameters.size() * kSlot) - size);
  if (size != 0) std::memcpy(launch.parameters.data(), request.parameters.data(), size);
  operands.assign(request.operands.begin(), request.operands.end());
}

void HandwrittenCall::run_on_host() const {
  if (code->twin == nullptr) {
    throw Error{
        fmt::format("the kernel '{}' has no CPU twin, and there is no device to run it; name one "
                    "in funnel::kernel<on_gpu, on_cpu>, or run on a GPU",
                    code->name)};
  }
  if (grid.blocks.count() == 0) return;
  code->twin(grid, std::as_bytes(std::span{launch.parameters.data(), launch.parameters.size()}));
}

schedule::KernelLaunch Handwritten::prepare(const HandwrittenCall& call) {
  const KernelCode& code = *call.code;
  const std::uint32_t number = Catalog::number_of(code);
  if (loaded_.size() <= number) loaded_.resize(number + 1);
  if (loaded_[number] == nullptr) [[unlikely]] {
    bool reuses_handle = false;
    loaded_[number] =
        &device_->platform.catalog.load(code, device_->target.device.context, reuses_handle);
    if (reuses_handle) device_->platform.pump().for_each_lane(&schedule::Lane::forget_graphs);
  }
  LoadedKernel& loaded = *loaded_[number];
  const std::uint64_t threads = call.grid.threads.count();
  if (threads > loaded.most_threads) {
    throw Error{
        fmt::format("the kernel '{}' can have {} threads in a block on this device, not {}; use "
                    "smaller blocks, or give it __launch_bounds__({})",
                    code.name, loaded.most_threads, threads, threads)};
  }
  if (call.grid.shared_bytes > loaded.most_shared_bytes) {
    throw Error{
        fmt::format("the kernel '{}' can have {} bytes of dynamic shared memory on this device, "
                    "not {}; use smaller tiles",
                    code.name, loaded.most_shared_bytes, call.grid.shared_bytes)};
  }
  schedule::KernelLaunch kernel{call.launch, &loaded.kernel,
                                &loaded.kernel.estimate(call.grid.blocks.count() * threads)};
  kernel.launch.function = loaded.function;
  return kernel;
}

bool Handwritten::translate(const HandwrittenCall& call, const Reservation& reservation,
                            driver::Launch& launch, schedule::Points& predecessors) const {
  for (const Operand& operand : call.operands) {
    const HostRange range = mapped_range(operand);
    if (range.size == 0) {
      set_pointer(launch, operand, 0);
      continue;
    }
    const auto address = device_->translations.find(range, reservation, predecessors);
    if (!address) return false;
    set_pointer(launch, operand, *address);
  }
  return true;
}

void Handwritten::learn_translations(const HandwrittenCall& call) const {
  const std::lock_guard guard{device_->target.mappings.lock};
  for (const Operand& operand : call.operands) {
    const HostRange range = mapped_range(operand);
    const Mapping* const mapping = range.size != 0 ? device_->target.mappings.find(range) : nullptr;
    if (mapping != nullptr) device_->translations.remember(*mapping);
  }
}

void Handwritten::look_up(const HandwrittenCall& call, driver::Launch& launch) const {
  const auto mapped = [this](HostAddress address) {
    return llvm::mapped_address(address, device_->number);
  };
  for (const Operand& operand : call.operands) {
    const HostRange range = mapped_range(operand);
    const CUdeviceptr begin = range.size != 0 ? mapped(range.begin) : 0;
    set_pointer(launch, operand, begin);
    if (range.size == 0 || (begin != 0 && range.end() > range.begin &&
                            mapped(range.end() - 1) == begin + range.size - 1)) {
      continue;
    }
    throw Error{fmt::format(
        "pointer {} of the kernel '{}' is to {} bytes at {:#x}, which are {} on device {}; map all "
        "of them first, with 'target enter data' or 'target data'",
        &operand - call.operands.data() + 1, call.code->name, range.size, range.begin,
        begin == 0 ? "not mapped" : "only partly mapped", device_->number)};
  }
}

void Handwritten::launch(const HandwrittenCall& call, Chain& chain) {
  if (call.grid.blocks.count() == 0) return;
  schedule::KernelLaunch kernel = prepare(call);
  schedule::Lane& lane = device_->lane;
  device_->counters.add(Counter::handwritten_launches);
  if (const Reservation reservation{lane, 1};
      translate(call, reservation, kernel.launch, chain.tail)) [[likely]] {
    chain.append(lane, std::move(kernel));
    return;
  }

  learn_translations(call);
  std::optional<Reservation> reservation{std::in_place, lane, 1};
  if (!translate(call, *reservation, kernel.launch, chain.tail)) {
    // The data is not in Funnel's pool, as with unified shared memory, or is not there at all.
    reservation.reset();
    const Handover handover{device_->platform, device_->target, device_->number};
    reservation.emplace(lane, 1);
    look_up(call, kernel.launch);
    const std::lock_guard guard{device_->target.mappings.lock};
    device_->target.mappings.add_uploads(chain.tail);
  }
  schedule::discount_pause();
  chain.append(lane, std::move(kernel));
}

void Handwritten::launch_and_wait(const HandwrittenCall& call) {
  if (call.grid.blocks.count() == 0) return;
  schedule::KernelLaunch kernel = prepare(call);
  {
    const Handover handover{device_->platform, device_->target, device_->number};
    look_up(call, kernel.launch);
  }
  device_->platform.early_work.wait();
  schedule::Device& device = device_->target.device;
  const auto stream = device.foreign_streams.take({});
  const driver::Context::Current current{device.context};
  device.context.launch(kernel.launch, stream->handle());
  device.context.synchronize(stream->handle());
}

}  // namespace funnel::capture
