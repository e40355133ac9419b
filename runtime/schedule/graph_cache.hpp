// One lane's executable graphs.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "driver/context.hpp"
#include "schedule/replay.hpp"
#include "schedule/shape.hpp"
#include "support/counters.hpp"

namespace funnel::schedule {

/// Bounded; the topology that was used longest ago goes first.
class GraphCache {
 public:
  static constexpr std::size_t kMostNodes = 16384;
  static constexpr std::size_t kMostTopologies = 512;

  GraphCache(const driver::Context& context, Counters& counters)
      : context_{&context}, counters_{&counters} {}

  /// Counts a sighting, and says whether the topology has come often enough to pay for a graph.
  [[nodiscard]] bool recurs(const Topology& topology);

  /// A graph that holds the batch's launches, valid until the next call. Null if all that the
  /// topology may have are busy, and waiting for one would keep the device from being filled.
  [[nodiscard]] Replay* prepare(const Topology& topology, Batch batch, const Timeline& timeline);

  /// Forgets a topology's graphs.
  void drop(const Topology& topology);
  void clear();

 private:
  struct Entry {
    Topology topology;
    std::vector<Replay> replays;
    std::uint64_t last_use = 0;
    std::uint64_t uses = 0;
  };
  using Entries = boost::unordered_flat_map<std::uint64_t, Entry>;

  void make_room(std::size_t nodes);
  void erase(Entries::iterator entry);

  const driver::Context* context_;
  Counters* counters_;
  Entries entries_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> sightings_;
  /// Grows while graphs are evicted before they have paid for themselves.
  std::uint32_t sightings_needed_ = 2;
  std::size_t nodes_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace funnel::schedule
