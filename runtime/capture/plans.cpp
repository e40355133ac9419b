#include "capture/plans.hpp"

#include <algorithm>
#include <mutex>

namespace funnel::capture {
namespace {

using abi::MapType;

constexpr std::size_t kMostGeometries = 1024;

/// On data that is present, a map of these kinds does nothing but translate.
constexpr std::uint64_t kPlainBits = MapType::kTo | MapType::kFrom | MapType::kParameter |
                                     MapType::kLiteral | MapType::kImplicit | MapType::kClose |
                                     MapType::kPresent | MapType::kHold | MapType::kMemberOf;

constexpr std::uint64_t kUpdateBits = MapType::kTo | MapType::kFrom | MapType::kPresent;

bool is_plain(const KernelCall& call) {
  const abi::MapList maps = call.arguments.maps();
  return call.arguments.version == abi::KernelArguments::kVersion && !maps.has_mapper() &&
         std::none_of(maps.types, maps.types + maps.count,
                      [](MapType type) { return type.any(~kPlainBits); });
}

GeometryRequest request_of(const KernelCall& call) {
  return {call.teams == abi::kNoTeams ? 1 : call.arguments.teams[0], call.arguments.thread_limit[0],
          call.arguments.trip_count, call.arguments.dynamic_memory};
}

}  // namespace

bool Plans::launch(const KernelCall& call, Chain& chain) {
  const auto found = plans_.find(call.region);
  if (found == plans_.end()) return false;
  Plan& plan = found->second;
  const abi::MapList maps = call.arguments.maps();
  if (!std::ranges::equal(std::span{maps.types, maps.count}, plan.types, {}, &MapType::bits) ||
      maps.has_mapper()) {
    return false;
  }

  schedule::KernelLaunch kernel{{plan.function, {}, {}},
                                &plan.record->kernel,
                                &plan.record->kernel.estimate(call.arguments.trip_count),
                                place_of(call.site)};
  const GeometryRequest request = request_of(call);
  if (plan.rule) {
    kernel.launch.geometry = (*plan.rule)(request);
  } else if (const auto seen = plan.seen.find(request); seen != plan.seen.end()) {
    kernel.launch.geometry = seen->second;
  } else {
    return false;
  }
  if (plan.reduction_bytes != 0 && !plan.scratch) {
    plan.scratch = std::make_unique<ReductionScratch>(*port_, plan.reduction_bytes);
  }

  // The promise comes first: a thread that unmaps the data then either is seen here, or sees it.
  // It is taken back before waiting for the lock, whose holder may be waiting for promises.
  schedule::Lane& lane = port_->lane;
  const auto promise_and_translate = [&] {
    lane.promise(1);
    if (translate(maps, kernel.launch.parameters, chain.tail)) return true;
    lane.promise(0);
    return false;
  };
  if (!promise_and_translate()) {
    const std::lock_guard guard{port_->platform.lock};
    if (!learn_ranges(maps) || !promise_and_translate()) return false;
    lane.discount_pause();
  }
  if (plan.scratch) kernel.launch.parameters.front() = plan.scratch->take(chain.tail);
  chain.append(lane, std::move(kernel));
  return true;
}

bool Plans::update(const abi::MapList& maps, Recording& recording, Chain& chain) {
  if (!port_->platform.plans_allowed || maps.has_mapper()) return false;
  boost::container::small_vector<CUdeviceptr, 4> addresses;
  std::vector<std::size_t> attached;
  for (std::size_t item = 0; item < maps.count; ++item) {
    const MapType type = maps.types[item];
    const HostRange range = maps.range(item);
    if (type.any(~kUpdateBits) || range.size == 0 || !translations_->learn(range, port_->number)) {
      return false;
    }
    const auto address = translations_->find(range, chain.tail);
    if (!address) return false;
    addresses.push_back(*address);
    // libomptarget attaches again the pointers that an upload has overwritten.
    if (type.any(MapType::kTo)) port_->target.mappings.attached_in(*address, range.size, attached);
  }
  if (!attached.empty()) return false;

  for (std::size_t item = 0; item < maps.count; ++item) {
    if (maps.types[item].any(MapType::kTo)) recording.upload(addresses[item], maps.range(item));
    if (maps.types[item].any(MapType::kFrom)) recording.download(maps.range(item), addresses[item]);
  }
  return true;
}

bool Plans::translate(const abi::MapList& maps, driver::Parameters& parameters,
                      schedule::Points& predecessors) const {
  parameters.clear();
  parameters.push_back(abi::kNoLaunchEnvironment);
  for (std::size_t item = 0; item < maps.count; ++item) {
    std::uint64_t value = maps.bases[item];
    if (!maps.types[item].any(MapType::kLiteral)) {
      const auto begin = translations_->find(maps.range(item), predecessors);
      if (!begin) return false;
      // libomptarget reports a `present` pointer that is not mapped.
      if (maps.types[item].any(MapType::kPresent) && *begin == maps.begins[item]) return false;
      value += *begin - maps.begins[item];
    }
    if (maps.types[item].any(MapType::kParameter)) parameters.push_back(value);
  }
  return true;
}

bool Plans::learn_ranges(const abi::MapList& maps) {
  for (std::size_t item = 0; item < maps.count; ++item) {
    if (maps.types[item].any(MapType::kLiteral)) continue;
    if (!translations_->learn(maps.range(item), port_->number) && maps.sizes[item] != 0)
      return false;
  }
  return true;
}

void Plans::learn_strays(const abi::MapList& maps, const driver::Parameters& observed) {
  std::size_t slot = 0;
  for (std::size_t item = 0; item < maps.count; ++item) {
    if (!maps.types[item].any(MapType::kParameter) || ++slot >= observed.size()) continue;
    if (maps.types[item].any(MapType::kLiteral) || maps.sizes[item] != 0 ||
        translations_->learn(maps.range(item), port_->number)) {
      continue;
    }
    const CUdeviceptr value = observed[slot] - maps.bases[item] + maps.begins[item];
    // The base of a mapped section is as good as its upload, which only libomptarget knows.
    if (value == maps.begins[item] || port_->target.mappings.all_uploaded()) {
      translations_->learn_stray(maps.begins[item], value);
    }
  }
}

void Plans::learn(const KernelCall& call, const driver::Launch& observed) {
  const abi::MapList maps = call.arguments.maps();
  if (!port_->platform.plans_allowed || !is_plain(call) || !learn_ranges(maps)) return;
  learn_strays(maps, observed.parameters);

  KernelRecord& record = port_->platform.catalog.record_of(observed.function);
  const std::size_t reduction_bytes =
      record.environment ? record.environment->reduction_bytes() : 0;
  if ((reduction_bytes != 0) == (observed.parameters.front() == abi::kNoLaunchEnvironment)) return;
  driver::Parameters derived;
  schedule::Points unused;
  if (!translate(maps, derived, unused)) return;
  derived.front() = observed.parameters.front();
  if (derived != observed.parameters) {
    plans_.erase(call.region);
    return;
  }

  const auto [found, is_new] = plans_.try_emplace(call.region);
  Plan& plan = found->second;
  if (is_new) {
    plan.function = observed.function;
    plan.record = &record;
    plan.reduction_bytes = reduction_bytes;
    if (record.environment && GeometryRule::applies()) {
      const driver::Context& context = port_->target.device.context;
      const driver::Context::Current current{context};
      plan.rule.emplace(*record.environment, context.most_threads(observed.function));
    }
  }
  plan.types.resize(maps.count);
  std::ranges::transform(std::span{maps.types, maps.count}, plan.types.begin(), &MapType::bits);

  const GeometryRequest request = request_of(call);
  if (plan.rule && (*plan.rule)(request) == observed.geometry) return;
  plan.rule.reset();
  if (plan.seen.size() >= kMostGeometries) plan.seen.clear();
  plan.seen[request] = observed.geometry;
}

}  // namespace funnel::capture
