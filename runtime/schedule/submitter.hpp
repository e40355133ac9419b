// Hands one lane's batches to the driver.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "driver/context.hpp"
#include "schedule/graph_cache.hpp"
#include "schedule/ring.hpp"
#include "schedule/shape.hpp"
#include "schedule/stopwatch.hpp"
#include "schedule/streams.hpp"
#include "support/counters.hpp"

namespace funnel::schedule {

/// A batch of kernels goes the first of three ways that suits it: replayed from the graph of its
/// shape; packed into graphs that are plain chains; or kernel by kernel over the lane's streams.
class Submitter {
 public:
  /// Fetches a topology's graphs from an idle lane, if one has them.
  using Borrow = std::function<void(const Topology&)>;

  Submitter(const driver::Context& context, const Ring& ring, StreamSet& streams,
            Counters& counters, Borrow borrow = {});

  /// The context must be current, and every predecessor outside the batch submitted.
  /// `transfers` are the lane's that are on streams.
  void submit(Batch batch, std::span<Node* const> transfers = {});

  [[nodiscard]] GraphCache& graphs() { return graphs_; }

 private:
  [[nodiscard]] bool recurs(const Topology& topology, GraphCache::Otherwise otherwise);
  [[nodiscard]] bool builds_at_first_sight();
  [[nodiscard]] bool pack(Batch batch);
  [[nodiscard]] bool launch_graph(const Topology& topology, Batch batch,
                                  std::optional<std::uint64_t> arguments,
                                  std::optional<driver::Duration> expected);
  /// Has the batch raise the stream's flag if it can, and says whether it will.
  [[nodiscard]] bool ask_for_flag(Batch batch, TrackedStream& stream) const;
  [[nodiscard]] Entries entries_of(const Node& node) const;
  void submit_alone(Node& node, std::span<Node* const> transfers = {});
  void meet(Node& node, std::span<Node* const> transfers);
  void wait_for(const Entries& entries, TrackedStream& stream);

  const driver::Context* context_;
  const Ring* ring_;
  StreamSet* streams_;
  Counters* counters_;
  Borrow borrow_;
  GraphCache graphs_;
  Stopwatch stopwatch_;
  Shape shape_;
  /// Whether a copy back that was submitted before this batch has yet to land.
  bool awaits_landing_ = false;
  driver::Event meeting_{nullptr, nullptr};
  /// The topologies of packs, by length.
  std::map<std::size_t, Topology> chains_;
  std::uint64_t graphs_launched_ = 0;
  unsigned early_builds_ = 0;
};

}  // namespace funnel::schedule
