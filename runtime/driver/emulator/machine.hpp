// The state of the emulated driver, and the rules that calls of every kind share.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "driver/emulator/emulator.hpp"
#include "driver/emulator/engine.hpp"
#include "driver/emulator/handles.hpp"
#include "driver/emulator/memory.hpp"
#include "driver/emulator/stream_capture.hpp"
#include "driver/emulator/twin/library.hpp"

namespace funnel::emulator {

struct Stream {
  CUdevice device;
  /// Whether it is ordered against the default stream.
  bool blocking;
  Point tail;
  /// Kernels and graphs so far. They are the stream's clock.
  std::uint64_t launches = 0;
  /// 0 for a default stream.
  std::uint32_t number = 0;
};

struct Event {
  CUdevice device;
  bool timed;
  Point record;
  std::uint64_t launches = 0;
};

using Limits = std::map<CUlimit, std::size_t>;

[[nodiscard]] inline Limits default_limits() {
  return {{CU_LIMIT_STACK_SIZE, kDefaultStackBytes},
          {CU_LIMIT_PRINTF_FIFO_SIZE, Output::kDefaultBytes},
          {CU_LIMIT_MALLOC_HEAP_SIZE, std::size_t{8} << 20U}};
}

/// A device and its primary context, which is the only context it has.
struct Device {
  explicit Device(CUdevice number) : number{number}, default_stream{number, true, nullptr} {}

  CUdevice number;
  CUcontext context = new_handle<CUcontext>();
  int retained = 0;
  /// Nothing until the context is retained, and again once it has been destroyed. A reset destroys
  /// it without changing its handle or `retained`.
  std::optional<std::uint64_t> id;
  unsigned flags = 0;
  Limits limits = default_limits();
  std::unique_ptr<Output> output = std::make_unique<Output>();
  std::set<CUdevice> peers;
  Stream default_stream;
  /// The end of the work in streams that have been destroyed.
  Point orphans;
};

struct Module {
  CUdevice device;
  std::unique_ptr<TwinLibrary> library;
  std::map<std::string, CUfunction> functions;
  std::set<const std::byte*> variables;
};

struct Node {
  /// Always a kernel.
  SharedWork work;
  /// Positions in the graph. All come before this node's own.
  std::vector<std::size_t> predecessors = {};
  /// Those that it follows only if its kernel waits for them.
  std::vector<std::size_t> programmatic_predecessors = {};
  CUfunction function = nullptr;
};

struct Graph {
  /// The context that was current when it was made, if any. It is destroyed with that.
  CUcontext context;
  std::vector<Node> nodes;
  std::vector<CUgraphNode> handles;
};

struct NodePlace {
  CUgraph graph;
  std::size_t position;
};

struct ExecutableGraph {
  CUdevice device;
  CUgraph source;
  std::vector<Node> nodes;
  Point last_launch;
};

/// Everything here is guarded by the engine's lock.
struct Machine {
  explicit Machine(const Options& options);

  void check_device(CUdevice number) const;
  void check_context(CUcontext context) { static_cast<void>(device_of(context)); }
  void check_current_context() { static_cast<void>(current_device()); }

  [[nodiscard]] Device& device(CUdevice number);
  /// The device of a context that has been retained, and not destroyed since.
  [[nodiscard]] Device& device_of(CUcontext context);
  [[nodiscard]] Device& current_device();
  /// Null and the other special handles name the default stream of the current context.
  [[nodiscard]] Stream& stream(CUstream handle);
  [[nodiscard]] std::shared_ptr<const Function> function(CUfunction handle);

  /// Sets the stack limit. If the device lacks the memory, the call is refused and nothing changes.
  void resize_stacks(Device& device, std::size_t bytes);
  /// Raises the stack limit if a kernel with such a frame needs that.
  void fit_stacks(Device& device, std::size_t frame_bytes);

  /// Appends work, or a marker, to a stream. It also comes after the point `after`.
  Point enqueue(Stream& stream, SharedWork work, Point after = nullptr);
  /// Tells a new operation where it runs. A kernel or a copy is reported to the engine's sink, if
  /// there is one.
  void place(Operation& operation, const Stream& stream);
  /// A point that follows all the work that a device has been given.
  [[nodiscard]] Point end_of_work(const Device& device);
  /// Counts an edge, and says whether it is to be honoured.
  [[nodiscard]] bool keep_next_edge() { return ++edges != options.drop_edge; }

  Options options;
  /// These two are read without the lock.
  std::atomic<std::uint64_t> calls = 0;
  std::atomic<std::uint64_t> edges = 0;
  std::uint32_t streams_made = 0;
  std::uint64_t contexts_made = 0;
  StreamCapture capture;
  std::vector<Device> devices;
  Memory memory;
  ConstantMemory constants;
  HandleTable<CUstream, Stream> streams;
  HandleTable<CUevent, Event> events;
  HandleTable<CUmodule, Module> modules;
  HandleTable<CUfunction, std::shared_ptr<const Function>> functions;
  HandleTable<CUgraph, Graph, CUDA_ERROR_INVALID_VALUE> graphs;
  HandleTable<CUgraphNode, NodePlace, CUDA_ERROR_INVALID_VALUE> nodes;
  HandleTable<CUgraphExec, ExecutableGraph, CUDA_ERROR_INVALID_VALUE> executables;
  /// Last, so that its workers end before anything that they use.
  Engine engine;
};

/// The calling thread's current context.
inline thread_local CUcontext current_context = nullptr;

/// Null before start(), and in the child of a fork.
[[nodiscard]] Machine* running_machine();

}  // namespace funnel::emulator
