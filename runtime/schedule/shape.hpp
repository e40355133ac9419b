// A batch of kernels seen as a graph, and whether it should run as one.
#pragma once

#include <boost/container/small_vector.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "schedule/ring.hpp"

namespace funnel::schedule {

/// Submitted work that something must follow: the latest position on each stream.
class Entries {
 public:
  /// Returns whether this adds anything.
  bool add(Position position);
  void clear() { positions_.clear(); }
  [[nodiscard]] std::span<const Position> positions() const {
    return {positions_.data(), positions_.size()};
  }

 private:
  boost::container::small_vector<Position, 8> positions_;
};

/// What an executable graph is built for. Everything else about a launch can be patched.
struct Topology {
  /// Empty if the graph takes any kernels.
  std::vector<CUfunction> functions;
  /// Node i's predecessors are those of `edges` from `offsets[i]` to `offsets[i + 1]`.
  std::vector<std::uint32_t> offsets{0};
  std::vector<std::uint16_t> edges;
  /// Unless this is 0, the nodes are dealt out to this many rows. Each also waits for the one
  /// before it in its row to start.
  std::size_t rows = 0;
  std::uint64_t hash = 0;

  /// `length` nodes, one after another.
  [[nodiscard]] static Topology chain(std::size_t length);

  /// Replaces the edges with those of a chain.
  void link_as_chain();

  [[nodiscard]] std::size_t size() const { return offsets.size() - 1; }
  [[nodiscard]] std::span<const std::uint16_t> predecessors(std::size_t node) const {
    return std::span{edges}.subspan(offsets[node], offsets[node + 1] - offsets[node]);
  }

  bool operator==(const Topology&) const = default;
};

class Shape {
 public:
  /// Every predecessor outside the batch must have been submitted.
  void describe(Batch batch, const Ring& ring);

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const Entries& entries() const { return entries_; }
  /// A hash of all that can be patched.
  [[nodiscard]] std::uint64_t arguments() const { return arguments_; }
  /// How many of the commands are not copies.
  [[nodiscard]] std::size_t kernels() const { return kernels_; }
  [[nodiscard]] bool is_chain() const { return chain_; }
  [[nodiscard]] bool can_print() const { return can_print_; }

  /// Like kernels that wait for nothing, and few enough to start and end together.
  [[nodiscard]] bool is_side_by_side() const;

  /// The time of the longest path and of all kernels; nothing if one has not been timed yet.
  [[nodiscard]] std::optional<driver::Duration> critical_path() const;
  [[nodiscard]] driver::Duration total() const { return total_; }

  /// A graph starts and ends as a whole, which holds back work that could overlap with a part of
  /// it. This says whether that can cost no more than launching one by one would.
  [[nodiscard]] bool suits_a_graph() const;

  /// Each branch of a graph costs the host a launch of its own, and a row of kernels that start in
  /// order costs one in all. Chooses rows if there are many branches, and they would delay none.
  bool start_in_order();

  /// Makes the topology a chain if the kernels are so brief that branches cost more than they save.
  void straighten();

  /// Whether the kernels are so brief that running them as a chain beats launching them one by one.
  [[nodiscard]] bool suits_packing() const;

 private:
  Topology topology_;
  Entries entries_;
  /// When each kernel would end, counted from the start of the batch.
  std::vector<driver::Duration> ends_;
  driver::Duration longest_path_{};
  /// Whether no kernel could start much sooner than one before it.
  bool is_in_order_ = false;
  driver::Duration total_{};
  std::uint64_t arguments_ = 0;
  std::uint64_t blocks_ = 0;
  bool timed_ = false;
  /// Each kernel follows the one before, and only the first waits for anything outside.
  bool chain_ = false;
  bool one_function_ = false;
  bool can_print_ = false;
  /// Blocking constructs run one after another anyway, so packing costs them no overlap.
  bool is_blocking_ = false;
  bool is_worth_a_graph_ = false;
  std::size_t kernels_ = 0;
};

}  // namespace funnel::schedule
