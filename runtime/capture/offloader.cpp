#include "capture/offloader.hpp"

#include <algorithm>
#include <mutex>

#include "capture/record/prefill.hpp"
#include "capture/record/recording.hpp"
#include "llvm/offloading.hpp"

namespace funnel::capture {
namespace {

/// Whether libomptarget would read host data for these items that queued work may yet change.
bool reads_unsettled_data(const ThreadDevice& device, const llvm::MapItems& items,
                          bool follows_foreign_work) {
  HostTraffic& traffic = device.platform.traffic;
  // Any kernel may write pinned memory.
  const auto is_pinned = [&](HostAddress address) {
    return device.target.device.context.is_pinned({address, 1});
  };
  return std::ranges::any_of(items, [&](const llvm::MapItem& item) {
    // A mapper reads its struct, and then whatever that points to.
    if (item.has_mapper &&
        (follows_foreign_work || traffic.will_write_anything() || is_pinned(item.range.begin))) {
      return true;
    }
    // The pieces of a strided section look like libomptarget's own buffers, which are read at once.
    if (item.has_strides() && follows_foreign_work) return true;
    // Attaching a pointer reads it.
    return item.kind() == llvm::ItemKind::pointee &&
           (traffic.will_write_pointer(item.base) || is_pinned(item.base));
  });
}

}  // namespace

Offloader::Learned* Offloader::find(llvm::DeviceNumber device) {
  const auto index = static_cast<std::size_t>(device = llvm::resolved(device));
  if (generation_ == platform_->generation() && index < learned_.size() && learned_[index])
      [[likely]] {
    return learned_[index].get();
  }
  return open(device);
}

Offloader::Learned* Offloader::open(llvm::DeviceNumber device) {
  if (const auto generation = platform_->generation(); generation != generation_) {
    generation_ = generation;
    learned_.clear();
  }
  Target* const target = platform_->target(device);
  if (target == nullptr) return nullptr;
  schedule::Lane*& lane = lanes_[target];
  if (lane == nullptr) lane = &platform_->pump().add_lane(target->device);
  const auto index = static_cast<std::size_t>(device);
  if (learned_.size() <= index) learned_.resize(index + 1);
  learned_[index] =
      std::make_unique<Learned>(ThreadDevice{*platform_, *target, device, *lane, *counters_});
  return learned_[index].get();
}

schedule::Lane* Offloader::lane_on(llvm::DeviceNumber device) {
  Learned* const learned = find(device);
  return learned != nullptr ? &learned->device.lane : nullptr;
}

Handwritten& Offloader::handwritten(llvm::DeviceNumber device) { return find(device)->handwritten; }

Effects Offloader::run(const llvm::Construct& construct, Chain& chain) {
  Learned* const learned = find(construct.device);
  if (learned == nullptr) return {.falls_back = !llvm::run(construct)};
  if (construct.kind == llvm::ConstructKind::kernel) {
    if (const auto effects = learned->plans.launch(construct, chain)) {
      counters_->add(Counter::plan_hits);
      return *effects;
    }
    counters_->add_slowdown(Counter::plan_misses);
  }
  return record(*learned, construct, chain);
}

Effects Offloader::record(Learned& learned, const llvm::Construct& construct, Chain& chain) {
  ThreadDevice& device = learned.device;
  const bool follows_foreign_work = std::ranges::any_of(
      chain.tail, [](schedule::Point point) { return point.lane->follows_meeting(point.serial); });
  device.target.device.memory.relieve();
  std::unique_lock guard{platform_->lock};
  if (!chain.tail.empty() && reads_unsettled_data(device, construct.items, follows_foreign_work)) {
    guard.unlock();
    counters_->add_wait(Counter::wait_for_host_data);
    chain.wait();
    guard.lock();
  }
  prefill_pools(device, construct, guard);

  Recording recording{device, construct, chain, follows_foreign_work};
  bool is_on_device = true;
  if (construct.kind == llvm::ConstructKind::update &&
      learned.plans.update(construct, recording, chain)) {
    counters_->add(Counter::planned_updates);
  } else {
    is_on_device = llvm::run(construct);
  }
  Effects effects = recording.seal();
  effects.falls_back = !is_on_device;
  if (const auto* const kernel = recording.sole_launch()) {
    learned.plans.learn(construct, kernel->launch, recording.reservation());
  }
  guard.unlock();
  recording.enqueue();
  return effects;
}

void Offloader::complete(Chain& chain) const {
  chain.wait();
  relieve();
}

void Offloader::relieve() const {
  for (const auto& [target, lane] : lanes_) lane->device().memory.relieve();
}

void Offloader::for_each_lane(const std::function<void(schedule::Lane&)>& visit) const {
  for (const auto& [target, lane] : lanes_) visit(*lane);
}

}  // namespace funnel::capture
