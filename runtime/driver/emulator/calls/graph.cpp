// Driver calls that build, patch and launch graphs.
#include <algorithm>
#include <span>

#include "driver/emulator/calls/call.hpp"
#include "driver/emulator/calls/launch.hpp"

namespace funnel::emulator {
namespace {

std::size_t position_in(Machine& machine, CUgraph graph, CUgraphNode node) {
  const NodePlace& place = machine.nodes.at(node);
  require(place.graph == graph);
  return place.position;
}

void add_node(Machine& machine, CUgraphNode* handle, CUgraph graph_handle,
              const CUgraphNode* dependencies, std::size_t count, Node node) {
  Graph& graph = machine.graphs.at(graph_handle);
  require(handle != nullptr && (dependencies != nullptr || count == 0));
  std::vector<std::size_t> positions;
  for (CUgraphNode dependency : std::span{dependencies, count}) {
    const std::size_t position = position_in(machine, graph_handle, dependency);
    require(std::ranges::find(positions, position) == positions.end());
    positions.push_back(position);
  }
  for (const std::size_t position : positions) {
    if (machine.keep_next_edge()) node.predecessors.push_back(position);
  }
  *handle = machine.nodes.add({graph_handle, graph.nodes.size()});
  graph.nodes.push_back(std::move(node));
  graph.handles.push_back(*handle);
}

/// One end of a copy node.
std::byte* copy_end(const Memory& memory, CUmemorytype type, const void* host, CUdeviceptr address,
                    std::size_t offset, std::size_t size) {
  require(type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE ||
          type == CU_MEMORYTYPE_UNIFIED);
  if (type == CU_MEMORYTYPE_HOST) address = address_of(static_cast<const std::byte*>(host));
  require(address != 0);
  std::byte* const start = to_pointer(address + offset);
  if (type == CU_MEMORYTYPE_DEVICE || memory.find(start) != nullptr) memory.holding({start, size});
  return start;
}

Copy make_copy(Machine& machine, const CUDA_MEMCPY3D& copy, CUcontext context) {
  machine.check_context(context != nullptr ? context : current_context());
  const std::size_t size = copy.WidthInBytes;
  require(size > 0 && copy.Height > 0 && copy.Depth > 0);
  require(copy.Height == 1 && copy.Depth == 1 && copy.srcY == 0 && copy.srcZ == 0 &&
              copy.dstY == 0 && copy.dstZ == 0,
          CUDA_ERROR_NOT_SUPPORTED);
  const Memory& memory = machine.memory;
  return {
      copy_end(memory, copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstXInBytes, size),
      {copy_end(memory, copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcXInBytes, size),
       size}};
}

/// The device that holds a byte, or none if the host does.
std::optional<CUdevice> home_of(const Memory& memory, const std::byte* pointer) {
  const Allocation* const allocation = memory.find(pointer);
  if (allocation == nullptr || allocation->kind == MemoryKind::kPinned) return std::nullopt;
  return allocation->device;
}

Route route_of(const Memory& memory, const Copy& copy) {
  return {home_of(memory, copy.source.data()), home_of(memory, copy.destination)};
}

void graph_create(Call& call, CUgraph* handle, unsigned flags) {
  require(handle != nullptr && flags == 0);
  *handle = call->graphs.add({});
}

void graph_destroy(Call& call, CUgraph handle) {
  const Graph graph = call->graphs.take(handle);
  for (CUgraphNode node : graph.handles) call->nodes.take(node);
}

void graph_add_kernel_node(Call& call, CUgraphNode* handle, CUgraph graph,
                           const CUgraphNode* dependencies, std::size_t count,
                           const CUDA_KERNEL_NODE_PARAMS* launch) {
  auto work = std::make_shared<const Work>(make_kernel(*call, required(launch)));
  add_node(*call, handle, graph, dependencies, count,
           {.work = std::move(work), .function = launch->func});
}

void graph_add_memcpy_node(Call& call, CUgraphNode* handle, CUgraph graph,
                           const CUgraphNode* dependencies, std::size_t count,
                           const CUDA_MEMCPY3D* description, CUcontext context) {
  const Copy copy = make_copy(*call, required(description), context);
  add_node(*call, handle, graph, dependencies, count,
           {.work = std::make_shared<const Work>(copy), .route = route_of(call->memory, copy)});
}

void graph_add_empty_node(Call& call, CUgraphNode* handle, CUgraph graph,
                          const CUgraphNode* dependencies, std::size_t count) {
  add_node(*call, handle, graph, dependencies, count, {});
}

void graph_instantiate(Call& call, CUgraphExec* handle, CUgraph graph, unsigned long long flags) {
  constexpr unsigned long long kFlags = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH |
                                        CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
  call->check_current_context();
  require(handle != nullptr && (flags & ~kFlags) == 0);
  *handle = call->executables.add({graph, call->graphs.at(graph).nodes, nullptr});
}

void graph_exec_destroy(Call& call, CUgraphExec handle) { call->executables.take(handle); }

/// The executable graph's copy of a node, which must do work of the given kind.
template <typename Kind>
Node& node_to_patch(Machine& machine, CUgraphExec handle, CUgraphNode node) {
  ExecutableGraph& graph = machine.executables.at(handle);
  const std::size_t position = position_in(machine, graph.source, node);
  require(position < graph.nodes.size() &&
          std::get_if<Kind>(graph.nodes[position].work.get()) != nullptr);
  return graph.nodes[position];
}

void graph_exec_set_kernel(Call& call, CUgraphExec graph, CUgraphNode handle,
                           const CUDA_KERNEL_NODE_PARAMS* launch) {
  Node& node = node_to_patch<Kernel>(*call, graph, handle);
  Kernel kernel = make_kernel(*call, required(launch));
  const auto before = std::get<Kernel>(*node.work).function->device;
  const auto after = kernel.function->device;
  require(!before || !after || before == after);
  node.work = std::make_shared<const Work>(std::move(kernel));
  node.function = launch->func;
}

void graph_exec_set_memcpy(Call& call, CUgraphExec graph, CUgraphNode handle,
                           const CUDA_MEMCPY3D* description, CUcontext context) {
  Node& node = node_to_patch<Copy>(*call, graph, handle);
  const Copy copy = make_copy(*call, required(description), context);
  require(route_of(call->memory, copy) == node.route);
  node.work = std::make_shared<const Work>(copy);
}

void graph_launch(Call& call, CUgraphExec handle, CUstream stream_handle) {
  ExecutableGraph& graph = call->executables.at(handle);
  Stream& stream = call->stream(stream_handle);
  for (const Node& node : graph.nodes) {
    // A function goes with its module.
    const auto* const kernel = std::get_if<Kernel>(node.work.get());
    if (kernel != nullptr && kernel->function->device) {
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
    if (predecessors.empty()) predecessors.push_back(start);
    points.push_back(call->engine.submit(node.work, predecessors));
  }
  graph.last_launch = call->enqueue(stream, nullptr, call->engine.submit(nullptr, points));
}

}  // namespace

void add_graph_calls(driver::Table& table) {
  table.graph_create = entry<graph_create>;
  table.graph_destroy = entry<graph_destroy>;
  table.graph_add_kernel_node = entry<graph_add_kernel_node>;
  table.graph_add_memcpy_node = entry<graph_add_memcpy_node>;
  table.graph_add_empty_node = entry<graph_add_empty_node>;
  table.graph_instantiate = entry<graph_instantiate>;
  table.graph_exec_destroy = entry<graph_exec_destroy>;
  table.graph_exec_set_kernel = entry<graph_exec_set_kernel>;
  table.graph_exec_set_memcpy = entry<graph_exec_set_memcpy>;
  table.graph_launch = entry<graph_launch, CallKind::kSubmission>;
}

}  // namespace funnel::emulator
