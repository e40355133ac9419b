// One lane's executable graphs.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "driver/context.hpp"
#include "schedule/replay.hpp"
#include "schedule/shape.hpp"
#include "support/counters.hpp"

namespace funnel::schedule {

/// Bounded; the topology that was used longest ago goes first.
///
/// A topology has a few instances of its graph. Some let independent batches overlap. Others are
/// kept for arguments that recur and would take many patches: each patch takes a lock in the
/// driver, so with several threads patching is what limits the rate.
class GraphCache {
 public:
  static constexpr std::size_t kMostNodes = 16384;
  static constexpr std::size_t kMostTopologies = 512;

  GraphCache(const driver::Context& context, Counters& counters)
      : context_{&context}, counters_{&counters} {}

  /// How a batch runs if it has no graph of its own.
  enum class Otherwise : std::uint8_t { launched, packed };

  /// Counts a sighting, and says whether the topology has come often enough to pay for a graph.
  [[nodiscard]] bool recurs(const Topology& topology, Otherwise otherwise = Otherwise::launched);

  /// The same for a hash of a batch's arguments.
  [[nodiscard]] bool arguments_recur(std::uint64_t arguments);

  /// A graph that holds the batch's launches, valid until the next call. Null if all that the
  /// topology may have are busy, and waiting for one would keep the device from being filled.
  /// `arguments` is their hash if they recur.
  [[nodiscard]] Replay* prepare(const Topology& topology, Batch batch, const TrackedStream& stream,
                                std::optional<std::uint64_t> arguments = std::nullopt);

  [[nodiscard]] bool has_graph(const Topology& topology) const;
  /// Moves a topology's graphs here from a lane with nothing in flight. Says whether it had any.
  bool take_over(GraphCache& idle, const Topology& topology);

  /// Forgets a topology's graphs.
  void drop(const Topology& topology);
  void clear();

 private:
  struct Instance {
    Replay replay;
    /// The arguments that it is kept for.
    std::optional<std::uint64_t> arguments;
    /// The arguments that it last ran with, if they recur.
    std::optional<std::uint64_t> holds;
    /// The entry's `uses` when this instance last served.
    std::uint64_t last_use = 0;
  };

  struct Entry {
    Topology topology;
    std::vector<Instance> instances;
    std::uint64_t last_use = 0;
    std::uint64_t uses = 0;
  };
  using Entries = boost::unordered_flat_map<std::uint64_t, Entry>;

  [[nodiscard]] Replay* use(Entry& entry, Instance& instance, Batch batch);
  [[nodiscard]] Replay* build(const Topology& topology, Batch batch,
                              std::optional<std::uint64_t> arguments);
  void make_room(std::size_t nodes);
  void erase(Entries::iterator entry);

  const driver::Context* context_;
  Counters* counters_;
  Entries entries_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> sightings_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> argument_sightings_;
  /// Grows while graphs are evicted before they have paid for themselves.
  std::uint32_t sightings_needed_ = 2;
  std::size_t nodes_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace funnel::schedule
