#include "schedule/replay.hpp"

#include <algorithm>

namespace funnel::schedule {
namespace {

/// Whether each node follows the one before it, and the kernels are the same in every batch.
bool is_fixed_chain(const Topology& topology) {
  for (std::size_t node = 1; node < topology.size(); ++node) {
    if (std::ranges::count(topology.predecessors(node), node - 1) == 0) return false;
  }
  return !topology.functions.empty();
}

}  // namespace

Replay::Replay(const driver::Context& context, const Topology& topology, Batch batch)
    : context_{&context}, graph_{context.create_graph()} {
  using enum driver::Context::Port;
  const bool is_chain = context.has_programmatic_edges() && is_fixed_chain(topology);
  const std::size_t rows = topology.rows;
  // Edges that a longer path implies are left out: the driver runs a plain chain much faster.
  std::vector<std::bitset<Window::kLargest>> ancestors(batch.size());
  std::vector<CUgraphNode> predecessors;
  for (std::size_t node = 0; node < batch.size(); ++node) {
    const KernelLaunch& kernel = batch[node]->kernel;
    awaits_[node] = is_chain && node != 0 && kernel.kernel->awaits_predecessor();
    for (const auto source : topology.predecessors(node)) ancestors[node] |= ancestors[source];
    predecessors.clear();
    for (const auto source : topology.predecessors(node)) {
      if (!ancestors[node][source] && !awaits_[node]) predecessors.push_back(nodes_[source]);
      ancestors[node].set(source);
    }
    launches_.push_back(kernel.launch);
    nodes_.push_back(context.add_node(graph_.get(), for_node(node, kernel.launch), predecessors));
    if (awaits_[node]) {
      context.add_programmatic_edge(graph_.get(), nodes_[node - 1], last_block, nodes_[node]);
    } else if (rows != 0 && node >= rows && !ancestors[node][node - rows]) {
      context.add_programmatic_edge(graph_.get(), nodes_[node - rows], start, nodes_[node]);
    }
  }
  executable_ = context.instantiate(graph_.get());
}

driver::Launch Replay::for_node(std::size_t node, driver::Launch launch) const {
  if (awaits_[node]) launch.geometry.shared_bytes = std::max(launch.geometry.shared_bytes, 1U);
  return launch;
}

std::size_t Replay::patch(Batch batch) {
  std::size_t patched = 0;
  for (std::size_t node = 0; node < batch.size(); ++node) {
    const driver::Launch& wanted = batch[node]->kernel.launch;
    if (launches_[node] == wanted) continue;
    if (awaits_[node]) {
      context_->patch(executable_.get(), nodes_[node], for_node(node, wanted));
    } else {
      context_->patch(executable_.get(), nodes_[node], wanted);
    }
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
