#include "capture/offloader.hpp"

#include <algorithm>
#include <optional>

#include "capture/data/handover.hpp"
#include "capture/data/host_pointers.hpp"
#include "capture/observed.hpp"
#include "capture/record/prefill.hpp"
#include "capture/record/recording.hpp"
#include "llvm/offloading.hpp"
#include "llvm/repairs.hpp"
#include "observe/journal.hpp"
#include "support/service_thread.hpp"

namespace funnel::capture {

Offloader::Learned* Offloader::find(llvm::DeviceNumber device) {
  const auto index = static_cast<std::size_t>(device = llvm::resolved(device));
  if (generation_ == platform_->generation() && index < learned_.size() && learned_[index])
      [[likely]] {
    return learned_[index].get();
  }
  return open(device);
}

Offloader::Learned* Offloader::open(llvm::DeviceNumber device) {
  const auto generation = platform_->generation();
  platform_->stay_out_if_closed();
  if (generation != generation_) {
    generation_ = generation;
    learned_.clear();
  }
  Target* const target = platform_->target(device);
  if (target == nullptr) return nullptr;
  schedule::Lane*& lane = lanes_[target];
  if (lane == nullptr) {
    follow_binding();
    lane = &platform_->pump().add_lane(target->device);
  }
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

Effects Offloader::run_repaired(const llvm::Construct& construct, Chain& chain) {
  const llvm::RepairedConstruct repaired{construct};
  return run(repaired.get(), chain);
}

Effects Offloader::run(const llvm::Construct& construct, Chain& chain) {
  if (construct.needs_repair) [[unlikely]] {
    return run_repaired(construct, chain);
  }
  Learned* const learned = find(construct.device);
  if (learned == nullptr) return {.falls_back = !llvm::run(construct)};
  // Under unified shared memory the table does not say what is copied, and there are no plans.
  if (observe::is_on() && platform_->plans_allowed) [[unlikely]]
    tell_journal(construct, learned->device);
  if (construct.kind == llvm::ConstructKind::kernel) {
    if (const auto effects = learned->kernel_plans.run(construct, chain)) [[likely]] {
      counters_->add(Counter::plan_hits);
      return *effects;
    }
    counters_->add_slowdown(Counter::plan_misses);
  } else {
    if (construct.kind == llvm::ConstructKind::exit) platform_->look_for_other_cuda();
    if (const auto effects = learned->data_plans.run(construct, chain)) return *effects;
  }
  return record(*learned, construct, chain);
}

Effects Offloader::record(Learned& learned, const llvm::Construct& construct, Chain& chain) {
  ThreadDevice& device = learned.device;
  if (reads_unsettled_data(device, construct.items, chain)) {
    counters_->add_wait(Counter::wait_for_host_data);
    chain.wait();
  }
  platform_->look_for_other_cuda();
  device.target.device.memory.limit_in_flight();
  prefill_pools(device, construct, chain);

  std::optional<Handover> handover{std::in_place, *platform_, device.target, device.number};
  counters_->add(Counter::handed_over_mappings, handover->size());
  Recording recording{device, construct, chain};
  const bool is_on_device = llvm::run(construct);
  if (recording.end() && is_on_device && construct.kind == llvm::ConstructKind::kernel) {
    learned.kernel_plans.learn(construct, recording.steps());
  }
  Effects effects = recording.seal();
  effects.falls_back = !is_on_device;
  handover.reset();
  recording.enqueue();
  return effects;
}

void Offloader::complete(Chain& chain) const {
  chain.wait();
  platform_->pump().relieve();
}

void Offloader::for_each_lane(const std::function<void(schedule::Lane&)>& visit) const {
  for (const auto& [target, lane] : lanes_) visit(*lane);
}

}  // namespace funnel::capture
