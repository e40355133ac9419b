// Driver calls that build, patch and launch graphs.
#pragma once

#include <algorithm>
#include <span>

#include "driver/emulator/calls/call.hpp"
#include "driver/emulator/calls/launch.hpp"

namespace funnel::emulator::calls {

inline std::size_t position_in(Machine& machine, CUgraph graph, CUgraphNode node) {
  const NodePlace& place = machine.nodes.at(node);
  require(place.graph == graph);
  return place.position;
}

inline void graph_create(Call& call, CUgraph* handle, unsigned flags) {
  require(handle != nullptr && flags == 0);
  *handle = call->graphs.add({current_context, {}, {}});
}

inline void graph_destroy(Call& call, CUgraph handle) {
  const Graph graph = call->graphs.take(handle);
  for (CUgraphNode node : graph.handles) call->nodes.take(node);
}

inline void graph_add_kernel_node(Call& call, CUgraphNode* handle, CUgraph graph_handle,
                                  const CUgraphNode* dependencies, std::size_t count,
                                  const CUDA_KERNEL_NODE_PARAMS* launch) {
  Node node{.work = std::make_shared<const Work>(make_kernel(*call, required(launch))),
            .function = launch->func};
  Graph& graph = call->graphs.at(graph_handle);
  require(handle != nullptr && (dependencies != nullptr || count == 0));
  std::vector<std::size_t> positions;
  for (CUgraphNode dependency : std::span{dependencies, count}) {
    const std::size_t position = position_in(*call, graph_handle, dependency);
    require(std::ranges::find(positions, position) == positions.end());
    positions.push_back(position);
  }
  for (const std::size_t position : positions) {
    if (call->keep_next_edge()) node.predecessors.push_back(position);
  }
  *handle = call->nodes.add({graph_handle, graph.nodes.size()});
  graph.nodes.push_back(std::move(node));
  graph.handles.push_back(*handle);
}

#if CUDA_VERSION >= 12030
// Only programmatic edges are taken. By themselves they order nothing that a kernel could rely on.
inline void graph_add_edges(Call& call, CUgraph graph, const CUgraphNode* from,
                            const CUgraphNode* to, const CUgraphEdgeData* edges,
                            std::size_t count) {
  require(from != nullptr && to != nullptr && edges != nullptr);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t source = position_in(*call, graph, from[i]);
    const std::size_t target = position_in(*call, graph, to[i]);
    require(source < target);
    require(edges[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, CUDA_ERROR_NOT_SUPPORTED);
    if (call->keep_next_edge())
      call->graphs.at(graph).nodes[target].programmatic_predecessors.push_back(source);
  }
}
#endif

inline void graph_instantiate(CallOf<kUnsafe>& call, CUgraphExec* handle, CUgraph graph,
                              unsigned long long flags) {
  constexpr unsigned long long kFlags = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH |
                                        CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
  Device& device = call->current_device();
  require(handle != nullptr && (flags & ~kFlags) == 0);
  const std::vector<Node>& nodes = call->graphs.at(graph).nodes;
  std::size_t frame_bytes = 0;
  for (const Node& node : nodes) {
    frame_bytes =
        std::max(frame_bytes, std::get<Kernel>(*node.work).function->resources.frame_bytes);
  }
  call->fit_stacks(device, frame_bytes);
  *handle = call->executables.add({device.number, graph, nodes, nullptr});
}

inline void graph_exec_destroy(CallOf<kUnsafe>& call, CUgraphExec handle) {
  call->executables.take(handle);
}

inline void graph_exec_set_kernel(Call& call, CUgraphExec executable, CUgraphNode handle,
                                  const CUDA_KERNEL_NODE_PARAMS* launch) {
  ExecutableGraph& graph = call->executables.at(executable);
  const std::size_t position = position_in(*call, graph.source, handle);
  require(position < graph.nodes.size());
  Node& node = graph.nodes[position];
  Kernel kernel = make_kernel(*call, required(launch));
  const auto before = std::get<Kernel>(*node.work).function->device;
  const auto after = kernel.function->device;
  require(!before || !after || before == after);
  call->fit_stacks(call->device(graph.device), kernel.function->resources.frame_bytes);
  node.work = std::make_shared<const Work>(std::move(kernel));
  node.function = launch->func;
}

inline void graph_launch(CallOf<kSubmission>& call, CUgraphExec handle, CUstream stream_handle) {
  ExecutableGraph& graph = call->executables.at(handle);
  Stream& stream = call->stream(stream_handle);
  for (const Node& node : graph.nodes) {
    // A function goes with its module.
    if (std::get<Kernel>(*node.work).function->device) {
      require(call->functions.find(node.function) != nullptr, CUDA_ERROR_INVALID_HANDLE);
    }
  }

  ++stream.launches;
  const Point start = call->enqueue(stream, nullptr, graph.last_launch);
  std::vector<Point> points;
  std::vector<Point> predecessors;
  points.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    predecessors.clear();
    for (const std::size_t position : node.predecessors) predecessors.push_back(points[position]);
    const auto& [function, launch] = std::get<Kernel>(*node.work);
    if (function->resources.awaits_predecessor && launch.grid.shared_bytes != 0) {
      for (const std::size_t position : node.programmatic_predecessors)
        predecessors.push_back(points[position]);
    }
    if (predecessors.empty()) predecessors.push_back(start);
    points.push_back(call->engine.submit(node.work, predecessors));
    call->place(*points.back(), stream);
  }
  graph.last_launch = call->enqueue(stream, nullptr, call->engine.submit(nullptr, points));
}

}  // namespace funnel::emulator::calls
