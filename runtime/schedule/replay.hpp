// An executable graph that runs one batch after another.
#pragma once

#include <bitset>
#include <cstddef>
#include <optional>
#include <vector>

#include "driver/context.hpp"
#include "schedule/ring.hpp"
#include "schedule/shape.hpp"
#include "schedule/window.hpp"

namespace funnel::schedule {

class Replay {
 public:
  Replay(const driver::Context& context, const Topology& topology, Batch batch);

  /// Makes the graph's launches those of `batch`. Returns how many nodes that changed.
  std::size_t patch(Batch batch);

  /// How many nodes `patch` would change.
  [[nodiscard]] std::size_t differences(Batch batch) const;

  void launch(CUstream stream) const { context_->launch(executable_.get(), stream); }
  void launched_at(Position position) { last_ = position; }

  /// An executable graph never overlaps itself. This says whether a launch on `stream` would
  /// have to wait for nothing that it would not wait for anyway.
  [[nodiscard]] bool is_free_for(const TrackedStream& stream);

 private:
  /// The launch with the dynamic shared memory that asks its kernel to wait, if the node needs
  /// that.
  [[nodiscard]] driver::Launch for_node(std::size_t node, driver::Launch launch) const;

  const driver::Context* context_;
  /// Patching names nodes of the source graph, so it is kept.
  driver::Graph graph_;
  driver::Executable executable_{nullptr, nullptr};
  std::vector<CUgraphNode> nodes_;
  std::vector<driver::Launch> launches_;
  /// The nodes whose kernels wait for their predecessors by themselves. The device starts such a
  /// kernel a quarter of a microsecond sooner.
  std::bitset<Window::kLargest> awaits_;
  std::optional<Position> last_;
};

}  // namespace funnel::schedule
