#include "schedule/graph_cache.hpp"

#include <algorithm>

namespace funnel::schedule {
namespace {

constexpr std::size_t kMostSightings = 8192;
constexpr std::uint32_t kMostSightingsNeeded = 64;
/// Building a graph costs about as much as this many replays save.
constexpr std::uint64_t kUsesToPayOff = 4;
constexpr std::size_t kCopiesOfAGraph = 4;
/// A batch this large keeps the device busy by itself, so it may wait for its graph.
constexpr std::size_t kLargeBatch = 128;

}  // namespace

bool GraphCache::recurs(const Topology& topology) {
  if (entries_.contains(topology.hash)) return true;
  if (sightings_.size() >= kMostSightings) sightings_.clear();
  return ++sightings_[topology.hash] >= sightings_needed_;
}

Replay* GraphCache::prepare(const Topology& topology, Batch batch, const Timeline& timeline) {
  auto found = entries_.find(topology.hash);
  if (found != entries_.end() && found->second.topology != topology) {
    erase(found);
    found = entries_.end();
  }
  if (found != entries_.end()) {
    Entry& entry = found->second;
    entry.last_use = ++clock_;
    auto replay = std::ranges::find_if(
        entry.replays, [&](Replay& candidate) { return candidate.is_free_for(timeline); });
    if (replay == entry.replays.end() && entry.replays.size() == kCopiesOfAGraph) {
      if (batch.size() < kLargeBatch) return nullptr;
      replay = entry.replays.begin() + static_cast<std::ptrdiff_t>(entry.uses % kCopiesOfAGraph);
    }
    if (replay != entry.replays.end()) {
      ++entry.uses;
      counters_->add(Counter::patched_nodes, replay->patch(batch));
      return &*replay;
    }
  }

  make_room(batch.size());
  Replay replay{*context_, topology, batch};
  counters_->add(Counter::graphs_built);
  sightings_.erase(topology.hash);
  nodes_ += batch.size();
  Entry& entry = entries_[topology.hash];
  entry.topology = topology;
  entry.last_use = ++clock_;
  return &entry.replays.emplace_back(std::move(replay));
}

void GraphCache::drop(const Topology& topology) {
  sightings_.erase(topology.hash);
  if (const auto found = entries_.find(topology.hash); found != entries_.end()) erase(found);
}

void GraphCache::clear() {
  entries_.clear();
  sightings_.clear();
  nodes_ = 0;
}

void GraphCache::make_room(std::size_t nodes) {
  while (nodes_ + nodes > kMostNodes || entries_.size() >= kMostTopologies) {
    const auto oldest =
        std::min_element(entries_.begin(), entries_.end(), [](const auto& left, const auto& right) {
          return left.second.last_use < right.second.last_use;
        });
    sightings_needed_ = oldest->second.uses < kUsesToPayOff
                            ? std::min(sightings_needed_ * 2, kMostSightingsNeeded)
                            : std::max(sightings_needed_ / 2, 2U);
    counters_->add(Counter::graphs_evicted, oldest->second.replays.size());
    erase(oldest);
  }
}

void GraphCache::erase(Entries::iterator entry) {
  nodes_ -= entry->second.topology.size() * entry->second.replays.size();
  entries_.erase(entry);
}

}  // namespace funnel::schedule
