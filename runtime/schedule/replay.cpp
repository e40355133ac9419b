#include "schedule/replay.hpp"

#include <bitset>

#include "schedule/window.hpp"

namespace funnel::schedule {

Replay::Replay(const driver::Context& context, const Topology& topology, Batch batch)
    : context_{&context}, graph_{context.create_graph()} {
  // Edges that a longer path implies are left out: the driver runs a plain chain much faster.
  std::vector<std::bitset<Window::kLargest>> ancestors(batch.size());
  std::vector<CUgraphNode> predecessors;
  for (std::size_t node = 0; node < batch.size(); ++node) {
    for (const auto source : topology.predecessors(node)) ancestors[node] |= ancestors[source];
    predecessors.clear();
    for (const auto source : topology.predecessors(node)) {
      if (!ancestors[node][source]) predecessors.push_back(nodes_[source]);
      ancestors[node].set(source);
    }
    const auto& launch = launches_.emplace_back(batch[node]->kernel.launch);
    nodes_.push_back(context.add_node(graph_.get(), launch, predecessors));
    if (topology.starts_in_order && node != 0 && !ancestors[node][node - 1]) {
      context.add_start_edge(graph_.get(), nodes_[node - 1], nodes_[node]);
    }
  }
  executable_ = context.instantiate(graph_.get());
}

std::size_t Replay::patch(Batch batch) {
  std::size_t patched = 0;
  for (std::size_t node = 0; node < batch.size(); ++node) {
    const driver::Launch& wanted = batch[node]->kernel.launch;
    if (launches_[node] == wanted) continue;
    context_->patch(executable_.get(), nodes_[node], wanted);
    launches_[node] = wanted;
    ++patched;
  }
  return patched;
}

std::size_t Replay::differences(Batch batch) const {
  std::size_t count = 0;
  for (std::size_t node = 0; node < batch.size(); ++node) {
    if (launches_[node] != batch[node]->kernel.launch) ++count;
  }
  return count;
}

bool Replay::is_free_for(const TrackedStream& stream) {
  if (!last_ || last_->stream == &stream || last_->reached()) return true;
  // A stream with unfinished work is still this lane's.
  last_->stream->poll();
  return last_->reached();
}

}  // namespace funnel::schedule
