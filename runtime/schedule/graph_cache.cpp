#include "schedule/graph_cache.hpp"

#include <algorithm>

namespace funnel::schedule {
namespace {

constexpr std::size_t kMostSightings = 8192;
constexpr std::uint32_t kMostSightingsNeeded = 64;
/// Building a graph costs about as much as this many replays save.
constexpr std::uint64_t kUsesToPayOff = 4;
/// However small a graph is, building it costs about as much as launching this many kernels.
constexpr std::size_t kKernelsToPayOff = 32;
/// Building a node costs about as much as patching it this many times.
constexpr std::size_t kPatchesPerBuild = 16;
constexpr std::size_t kSmallBatch = 4;
/// Instances that take any arguments, and instances that are kept for some.
constexpr std::ptrdiff_t kMostGeneral = 4;
constexpr std::ptrdiff_t kMostKept = 8;
constexpr std::size_t kManyPatches = 96;
/// A kept instance that has missed this many turns takes any arguments again.
constexpr std::uint64_t kTurnsToStay = 1024;
/// A batch this large keeps the device busy by itself, so it may wait for its graph.
constexpr std::size_t kLargeBatch = 128;

}  // namespace

bool GraphCache::recurs(const Topology& topology, Otherwise otherwise) {
  if (has_graph(topology)) return true;
  if (sightings_.size() >= kMostSightings) sightings_.clear();
  const std::size_t to_pay_off =
      otherwise == Otherwise::packed ? kPatchesPerBuild : kKernelsToPayOff / topology.size();
  return ++sightings_[topology.hash] >= std::max<std::size_t>(sightings_needed_, to_pay_off);
}

bool GraphCache::has_graph(const Topology& topology) const {
  return entries_.contains(topology.hash);
}

bool GraphCache::take_over(GraphCache& idle, const Topology& topology) {
  const auto found = idle.entries_.find(topology.hash);
  if (found == idle.entries_.end()) return false;
  Entry entry = std::move(found->second);
  idle.entries_.erase(found);
  const std::size_t nodes = entry.topology.size() * entry.instances.size();
  idle.nodes_ -= nodes;
  make_room(nodes);
  nodes_ += nodes;
  entry.last_use = ++clock_;
  entries_.emplace(topology.hash, std::move(entry));
  return true;
}

bool GraphCache::arguments_recur(std::uint64_t arguments) {
  if (argument_sightings_.size() >= kMostSightings) argument_sightings_.clear();
  std::uint32_t& sightings = argument_sightings_[arguments];
  sightings = std::min(sightings + 1, kMostSightingsNeeded);
  return sightings >= sightings_needed_;
}

Replay* GraphCache::prepare(const Topology& topology, Batch batch, const TrackedStream& stream,
                            std::optional<std::uint64_t> arguments) {
  const auto found = entries_.find(topology.hash);
  if (found == entries_.end()) return build(topology, batch, std::nullopt);
  if (found->second.topology != topology) {
    // Two topologies have the same hash, and the newer one takes the place.
    erase(found);
    return build(topology, batch, std::nullopt);
  }

  Entry& entry = found->second;
  entry.last_use = ++clock_;
  // An instance that is kept for exactly these arguments needs no patch, and is the first choice.
  // The others are general: the search notes one that is free, and the one that was used longest
  // ago.
  Instance* free = nullptr;
  Instance* oldest = nullptr;
  std::ptrdiff_t general = 0;
  for (Instance& instance : entry.instances) {
    if (entry.uses - instance.last_use > kTurnsToStay) instance.arguments.reset();
    if (instance.arguments) {
      if (instance.arguments != arguments) continue;
      if (instance.replay.is_free_for(stream)) return use(entry, instance, batch);
      arguments.reset();
      continue;
    }
    ++general;
    if (free == nullptr && instance.replay.is_free_for(stream)) free = &instance;
    if (oldest == nullptr || instance.last_use < oldest->last_use) oldest = &instance;
  }

  if (free != nullptr) {
    // Arguments that recur, and would take many patches each time, get an instance of their own.
    const bool keep = arguments && arguments != free->holds &&
                      std::ssize(entry.instances) - general < kMostKept &&
                      free->replay.differences(batch) >= kManyPatches;
    if (keep) return build(topology, batch, arguments);
    Replay* const replay = use(entry, *free, batch);
    free->holds = arguments;
    return replay;
  }
  // Every general instance is still running. Another one lets the batches overlap, up to a bound.
  if (general < (batch.size() < kSmallBatch ? 1 : kMostGeneral))
    return build(topology, batch, std::nullopt);
  return batch.size() >= kLargeBatch ? use(entry, *oldest, batch) : nullptr;
}

Replay* GraphCache::use(Entry& entry, Instance& instance, Batch batch) {
  instance.last_use = ++entry.uses;
  instance.holds.reset();
  counters_->add(Counter::patched_nodes, instance.replay.patch(batch));
  return &instance.replay;
}

Replay* GraphCache::build(const Topology& topology, Batch batch,
                          std::optional<std::uint64_t> arguments) {
  make_room(batch.size());
  Replay replay{*context_, topology, batch};
  counters_->add(Counter::graphs_built);
  sightings_.erase(topology.hash);
  nodes_ += batch.size();
  Entry& entry = entries_[topology.hash];
  entry.topology = topology;
  entry.last_use = ++clock_;
  entry.instances.push_back({std::move(replay), arguments, arguments, entry.uses});
  return &entry.instances.back().replay;
}

void GraphCache::drop(const Topology& topology) {
  sightings_.erase(topology.hash);
  if (const auto found = entries_.find(topology.hash); found != entries_.end()) erase(found);
}

void GraphCache::clear() {
  entries_.clear();
  sightings_.clear();
  argument_sightings_.clear();
  nodes_ = 0;
}

void GraphCache::make_room(std::size_t nodes) {
  while (nodes_ + nodes > kMostNodes || entries_.size() >= kMostTopologies) {
    const auto oldest = std::ranges::min_element(
        entries_, {}, [](const auto& entry) { return entry.second.last_use; });
    sightings_needed_ = oldest->second.uses < kUsesToPayOff
                            ? std::min(sightings_needed_ * 2, kMostSightingsNeeded)
                            : std::max(sightings_needed_ / 2, 2U);
    counters_->add(Counter::graphs_evicted, oldest->second.instances.size());
    erase(oldest);
  }
}

void GraphCache::erase(Entries::iterator entry) {
  nodes_ -= entry->second.topology.size() * entry->second.instances.size();
  entries_.erase(entry);
}

}  // namespace funnel::schedule
