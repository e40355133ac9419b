#include "capture/offloader.hpp"

#include <algorithm>
#include <mutex>

#include "capture/mapper_repair.hpp"
#include "capture/provisions.hpp"

namespace funnel::capture {
namespace {

/// Whether libomptarget would read host data for these maps that queued work may yet change.
/// A mapper reads its struct, and then whatever that points to. Attaching reads the pointer.
/// The pieces of a strided section cannot be told from libomptarget's own buffers.
bool reads_unsettled_data(const Port& port, const Recording::Construct& construct) {
  const abi::MapList& maps = construct.maps;
  const HostTraffic& traffic = port.platform.traffic;
  const auto is_pinned = [&](HostAddress address) {
    return port.target.device.context.is_pinned({address, 1});
  };
  for (std::size_t item = 0; item < maps.count; ++item) {
    if (maps.mappers != nullptr && maps.mappers[item] != nullptr &&
        (construct.follows_foreign_work || traffic.will_write_anything() ||
         is_pinned(maps.begins[item]))) {
      return true;
    }
    if (construct.follows_foreign_work && maps.types[item].any(abi::MapType::kNonContiguous)) {
      return true;
    }
    if (maps.types[item].attaches() &&
        (traffic.will_write_pointer(maps.bases[item]) || is_pinned(maps.bases[item]))) {
      return true;
    }
  }
  return false;
}

/// The blocking entry points do for `nowait` too, since a recording does not wait.
void call_libomptarget(abi::DeviceNumber device, const DataCall& call) {
  auto* const function = call.kind == DataKind::begin ? abi::llvm.data_begin
                         : call.kind == DataKind::end ? abi::llvm.data_end
                                                      : abi::llvm.data_update;
  const abi::MapList& maps = call.maps;
  const MapperRepair repair{maps};
  function(call.site, device, maps.count, maps.bases, maps.begins, maps.sizes, maps.types,
           maps.names, repair.mappers());
}

}  // namespace

Offloader::Route* Offloader::route_to(abi::DeviceNumber device) {
  const auto index = static_cast<std::size_t>(device = resolved(device));
  if (generation_ == platform_->generation() && index < routes_.size() && routes_[index])
      [[likely]] {
    return routes_[index].get();
  }
  return open_route(device);
}

Offloader::Route* Offloader::open_route(abi::DeviceNumber device) {
  if (const auto generation = platform_->generation(); generation != generation_) {
    generation_ = generation;
    routes_.clear();
  }
  Target* const target = platform_->target(device);
  if (target == nullptr) return nullptr;
  schedule::Lane*& lane = lanes_[target];
  if (lane == nullptr) lane = &platform_->pump().add_lane(target->device);
  const auto index = static_cast<std::size_t>(device);
  if (routes_.size() <= index) routes_.resize(index + 1);
  routes_[index] = std::make_unique<Route>(Port{*platform_, *target, device, *lane, *counters_});
  return routes_[index].get();
}

template <typename Body>
void Offloader::record(Port& port, Recording::Construct construct, Chain& chain, Body body) {
  construct.follows_foreign_work = std::ranges::any_of(
      chain.tail, [](schedule::Point point) { return point.lane->follows_meeting(point.serial); });
  port.target.device.memory.relieve();
  std::unique_lock guard{platform_->lock};
  if (!chain.tail.empty() && reads_unsettled_data(port, construct)) {
    guard.unlock();
    counters_->add_wait(Counter::wait_for_host_data);
    chain.wait();
    guard.lock();
  }
  provide_for(port, construct.maps, construct.enters, guard);
  Recording recording{port, construct, chain};
  body(recording);
  guard.unlock();
  recording.enqueue();
}

Handwritten& Offloader::handwritten(abi::DeviceNumber device) {
  return route_to(device)->handwritten;
}

bool Offloader::launch(abi::DeviceNumber device, const KernelCall& call, Chain& chain) {
  // libomptarget changes the arguments as it goes.
  const auto call_libomptarget = [&] {
    abi::KernelArguments arguments = call.arguments;
    const MapperRepair repair{arguments.maps()};
    arguments.mappers = repair.mappers();
    return abi::llvm.kernel(call.site, device, call.teams, call.thread_limit, call.region,
                            &arguments) == 0;
  };
  Route* const route = route_to(device);
  if (route == nullptr) return call_libomptarget();
  if (route->plans.launch(call, chain)) {
    counters_->add(Counter::plan_hits);
    return true;
  }

  counters_->add_detour(Counter::plan_misses);
  bool launched = false;
  record(route->port, {call.site, call.arguments.maps(), true, call.arguments.trip_count}, chain,
         [&](Recording& recording) {
           launched = call_libomptarget();
           recording.seal();
           if (const auto* const kernel = recording.sole_launch()) {
             route->plans.learn(call, kernel->launch);
           }
         });
  return launched;
}

schedule::Lane* Offloader::lane_on(abi::DeviceNumber device) {
  Route* const route = route_to(device);
  return route != nullptr ? &route->port.lane : nullptr;
}

void Offloader::move_data(abi::DeviceNumber device, const DataCall& call, Chain& chain) {
  Route* const route = route_to(device);
  if (route == nullptr) {
    call_libomptarget(device, call);
    return;
  }
  record(route->port, {call.site, call.maps, call.kind == DataKind::begin, 0}, chain,
         [&](Recording& recording) {
           if (call.kind == DataKind::update && route->plans.update(call.maps, recording, chain)) {
             counters_->add(Counter::planned_updates);
           } else {
             call_libomptarget(device, call);
           }
           recording.seal();
         });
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
