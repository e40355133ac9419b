#include "driver/context.hpp"

#include <fmt/core.h>

#include <array>

namespace funnel::driver {
namespace {

/// The list by which the driver takes a launch's parameters as one buffer.
class ParameterBuffer : boost::noncopyable {
 public:
  explicit ParameterBuffer(const Launch& launch)
      : launch_{&launch},
        size_{(launch.parameters.size() * sizeof(std::uint64_t)) - launch.padding},
        list_{CU_LAUNCH_PARAM_BUFFER_POINTER, const_cast<std::uint64_t*>(launch.parameters.data()),
              CU_LAUNCH_PARAM_BUFFER_SIZE, &size_, CU_LAUNCH_PARAM_END} {}

  void** list() { return size_ != 0 ? list_.data() : nullptr; }

  CUDA_KERNEL_NODE_PARAMS node() {
    CUDA_KERNEL_NODE_PARAMS node{};
    node.func = launch_->function;
    const Geometry& geometry = launch_->geometry;
    node.gridDimX = geometry.blocks;
    node.gridDimY = geometry.blocks_y;
    node.gridDimZ = geometry.blocks_z;
    node.blockDimX = geometry.threads;
    node.blockDimY = geometry.threads_y;
    node.blockDimZ = geometry.threads_z;
    node.sharedMemBytes = geometry.shared_bytes;
    node.extra = list();
    return node;
  }

 private:
  const Launch* launch_;
  std::size_t size_;
  std::array<void*, 5> list_;
};

}  // namespace

std::string describe(const Table& table, CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  table.get_error_name(result, &name);
  table.get_error_string(result, &text);
  return fmt::format("{} ({})", name != nullptr ? name : std::to_string(result),
                     text != nullptr ? text : "unknown error");
}

Context::Current::Current(const Context& context) : table_{context.table_}, relaxed_{*table_} {
  CUcontext current = nullptr;
  context.check(table_->ctx_get_current(&current), "cuCtxGetCurrent");
  if (current == context.context_) return;
  context.check(table_->ctx_set_current(context.context_), "cuCtxSetCurrent");
  displaced_ = current;
}

Context::Current::~Current() {
  if (displaced_ != nullptr && table_->ctx_set_current(displaced_) != CUDA_SUCCESS) {
    fatal("cuCtxSetCurrent failed to give a thread its own CUDA context back");
  }
}

Context::Context(const Table& table, CUdevice device) : table_{&table}, device_{device} {
#if CUDA_VERSION >= 12030
  const int generation = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  has_programmatic_edges_ = table.graph_add_edges != nullptr && generation >= 9;
#endif
  check(table.primary_ctx_retain(&context_, device), "cuDevicePrimaryCtxRetain");
  check(table.ctx_get_id(context_, &id_), "cuCtxGetId");
}

bool Context::has_been_reset() const {
  unsigned long long id = 0;
  return table_->ctx_get_id(context_, &id) != CUDA_SUCCESS || id != id_;
}

Context::~Context() { table_->primary_ctx_release(device_); }

void Context::fail(CUresult result, const char* call) const {
  // After a kernel's fault this returns at once, and prints what the kernel had printed.
  if (result == CUDA_ERROR_LAUNCH_FAILED || result == CUDA_ERROR_ASSERT ||
      result == CUDA_ERROR_ILLEGAL_INSTRUCTION) {
    table_->ctx_synchronize();
  }
  const std::string message =
      fmt::format("{} failed on device {} with {}", call, device_, describe(*table_, result));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw DeviceFull{message + "; leave more of the device's memory free"};
  }
  throw DriverError{message};
}

std::string Context::name() const {
  std::array<char, 256> name{};
  check(table_->device_get_name(name.data(), name.size(), device_), "cuDeviceGetName");
  return name.data();
}

std::size_t Context::total_memory() const {
  std::size_t total = 0;
  check(table_->device_total_mem(&total, device_), "cuDeviceTotalMem");
  return total;
}

int Context::attribute(CUdevice_attribute which) const {
  int value = 0;
  check(table_->device_get_attribute(&value, which, device_), "cuDeviceGetAttribute");
  return value;
}

std::size_t Context::multiprocessors() const {
  return static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
}

bool Context::shares_page_tables() const {
  return attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) != 0;
}

std::size_t Context::free_memory() const {
  std::size_t available = 0;
  std::size_t total = 0;
  check(table_->mem_get_info(&available, &total), "cuMemGetInfo");
  return available;
}

std::uint32_t Context::attribute(CUfunction function, CUfunction_attribute which) const {
  int value = 0;
  check(table_->func_get_attribute(&value, which, function), "cuFuncGetAttribute");
  return static_cast<std::uint32_t>(value);
}

std::uint32_t Context::most_threads(CUfunction function) const {
  return attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
}

std::uint32_t Context::resident_blocks(CUfunction function, std::uint32_t threads) const {
  int blocks = 0;
  check(table_->occupancy(&blocks, function, static_cast<int>(threads), 0),
        "cuOccupancyMaxActiveBlocksPerMultiprocessor");
  return static_cast<std::uint32_t>(static_cast<std::size_t>(blocks) * multiprocessors());
}

std::uint32_t Context::most_shared_bytes(CUfunction function) const {
  return attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

CUfunction Context::twin_of(const KernelCode& code) const { return table_->register_twin(code); }

CUmodule Context::try_load(std::span<const std::byte> image) const {
  CUmodule module = nullptr;
  const CUresult result = table_->module_load(&module, image.data(), 0, nullptr, nullptr);
  return result == CUDA_SUCCESS ? module : nullptr;
}

CUfunction Context::try_find(CUmodule module, const char* kernel) const {
  CUfunction function = nullptr;
  int threads = 0;
  // Asking for an attribute loads the code now. A later load would wait for the whole device.
  const bool loaded =
      module != nullptr && table_->module_get_function(&function, module, kernel) == CUDA_SUCCESS &&
      table_->func_get_attribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function) ==
          CUDA_SUCCESS;
  return loaded ? function : nullptr;
}

std::optional<CUdeviceptr> Context::allocate(std::size_t size) const {
  CUdeviceptr address = 0;
  const CUresult result = table_->mem_alloc(&address, size);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return std::nullopt;
  check(result, "cuMemAlloc");
  return address;
}

void Context::free(CUdeviceptr address) const { check(table_->mem_free(address), "cuMemFree"); }

PinnedMemory Context::try_allocate_pinned(std::size_t size) const {
  void* memory = nullptr;
  const CUresult result = table_->mem_host_alloc(&memory, size, CU_MEMHOSTALLOC_PORTABLE);
  if (result != CUDA_ERROR_OUT_OF_MEMORY) check(result, "cuMemHostAlloc");
  return {result == CUDA_SUCCESS ? static_cast<std::byte*>(memory) : nullptr,
          {*table_, table_->mem_free_host}};
}

PinnedMemory Context::allocate_pinned(std::size_t size) const {
  auto memory = try_allocate_pinned(size);
  if (!memory) {
    throw Error{
        fmt::format("cuMemHostAlloc cannot pin {} KiB of host memory for copies to device "
                    "{}; free some host memory, or pin less of it",
                    size / kKiB, device_)};
  }
  return memory;
}

bool Context::is_pinned(HostRange range) const {
  const auto known = [this](HostAddress address) {
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void* answer = &type;
    check(table_->pointer_get_attributes(1, &attribute, &answer, address),
          "cuPointerGetAttributes");
    return type != 0;
  };
  return known(range.begin) && known(range.end() - 1);
}

Stream Context::create_stream(Priority priority) const {
  CUstream stream = nullptr;
  // CUDA's urgent priorities are negative, and it takes those beyond its range for the last.
  check(table_->stream_create_with_priority(&stream, CU_STREAM_NON_BLOCKING,
                                            -static_cast<int>(priority)),
        "cuStreamCreateWithPriority");
  return {stream, {*table_, table_->stream_destroy}};
}

Stream Context::try_create_stream(Priority priority) const {
  try {
    return create_stream(priority);
  } catch (const DeviceFull&) {
    return {nullptr, nullptr};
  }
}

Stream Context::create_stream_or_default(Priority priority) const {
  Stream stream = try_create_stream(priority);
  if (stream) return stream;
  return {CU_STREAM_LEGACY, +[](CUstream /*stream*/) { return CUDA_SUCCESS; }};
}

Event Context::create_event(unsigned flags) const {
  CUevent event = nullptr;
  check(table_->event_create(&event, flags), "cuEventCreate");
  return {event, {*table_, table_->event_destroy}};
}

Event Context::create_event() const { return create_event(CU_EVENT_DISABLE_TIMING); }
Event Context::create_timed_event() const { return create_event(CU_EVENT_DEFAULT); }

void Context::record(CUevent event, CUstream stream) const {
  try {
    check(table_->event_record(event, stream), "cuEventRecord");
  } catch (const DeviceFull& full) {
    // The work before the event has been launched, and must not be tried again.
    throw DriverError{full.what()};
  }
}

void Context::wait(CUstream stream, CUevent event) const {
  check(table_->stream_wait_event(stream, event, 0), "cuStreamWaitEvent");
}

void Context::wait(CUstream stream, const std::atomic<std::uint32_t>& pinned,
                   std::uint32_t value) const {
  check(table_->stream_wait_value(stream, reinterpret_cast<CUdeviceptr>(&pinned), value,
                                  CU_STREAM_WAIT_VALUE_GEQ),
        "cuStreamWaitValue32");
}

void Context::call(std::function<void()> function, CUstream stream) const {
  using Function = std::function<void()>;
  const CUhostFn call_once = [](void* argument) {
    const std::unique_ptr<Function> owned{static_cast<Function*>(argument)};
    (*owned)();
  };
  auto owned = std::make_unique<Function>(std::move(function));
  check(table_->launch_host_function(stream, call_once, owned.get()), "cuLaunchHostFunc");
  std::ignore = owned.release();
}

void Context::synchronize(CUstream stream) const {
  const RelaxedCapture relaxed{*table_};
  check(table_->stream_synchronize(stream), "device work");
}

void Context::synchronize() const { check(table_->ctx_synchronize(), "device work"); }

bool Context::is_idle(CUstream stream) const {
  const RelaxedCapture relaxed{*table_};
  return is_ready(table_->stream_query(stream));
}

bool Context::reached(CUevent event) const {
  const RelaxedCapture relaxed{*table_};
  return is_ready(table_->event_query(event));
}

bool Context::is_ready(CUresult result) const {
  if (result == CUDA_ERROR_NOT_READY) return false;
  check(result, "device work");
  return true;
}

void Context::synchronize(CUevent event) const {
  const RelaxedCapture relaxed{*table_};
  check(table_->event_synchronize(event), "cuEventSynchronize");
}

Duration Context::elapsed(CUevent start, CUevent stop) const {
  const RelaxedCapture relaxed{*table_};
  float milliseconds = 0;
  check(table_->event_elapsed_time(&milliseconds, start, stop), "cuEventElapsedTime");
  return std::chrono::duration<float, std::milli>{milliseconds};
}

void Context::launch(const Launch& launch, CUstream stream) const {
  const Geometry& geometry = launch.geometry;
  ParameterBuffer buffer{launch};
  check(
      table_->launch_kernel(launch.function, geometry.blocks, geometry.blocks_y, geometry.blocks_z,
                            geometry.threads, geometry.threads_y, geometry.threads_z,
                            geometry.shared_bytes, stream, nullptr, buffer.list()),
      "cuLaunchKernel");
}

void Context::upload(CUdeviceptr to, std::span<const std::byte> from, CUstream stream) const {
  check(table_->copy_to_device_async(to, from.data(), from.size(), stream), "cuMemcpyHtoDAsync");
}

void Context::download(std::span<std::byte> to, CUdeviceptr from, CUstream stream) const {
  check(table_->copy_to_host_async(to.data(), from, to.size(), stream), "cuMemcpyDtoHAsync");
}

Graph Context::create_graph() const {
  CUgraph graph = nullptr;
  check(table_->graph_create(&graph, 0), "cuGraphCreate");
  return {graph, {*table_, table_->graph_destroy}};
}

CUgraphNode Context::add_node(CUgraph graph, const Launch& launch,
                              std::span<const CUgraphNode> predecessors) const {
  ParameterBuffer buffer{launch};
  const auto parameters = buffer.node();
  CUgraphNode node = nullptr;
  check(table_->graph_add_kernel_node(&node, graph,
                                      predecessors.empty() ? nullptr : predecessors.data(),
                                      predecessors.size(), &parameters),
        "cuGraphAddKernelNode");
  return node;
}

void Context::add_programmatic_edge([[maybe_unused]] CUgraph graph,
                                    [[maybe_unused]] CUgraphNode from, [[maybe_unused]] Port port,
                                    [[maybe_unused]] CUgraphNode to) const {
#if CUDA_VERSION >= 12030
  CUgraphEdgeData edge{};
  edge.from_port = port == Port::start ? CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER
                                       : CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
  edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  check(table_->graph_add_edges(graph, &from, &to, &edge, 1), "cuGraphAddDependencies");
#endif
}

Executable Context::instantiate(CUgraph graph) const {
  CUgraphExec executable = nullptr;
  check(table_->graph_instantiate(&executable, graph, 0), "cuGraphInstantiate");
  return {executable, {*table_, table_->graph_exec_destroy}};
}

void Context::patch(CUgraphExec executable, CUgraphNode node, const Launch& launch) const {
  ParameterBuffer buffer{launch};
  const auto parameters = buffer.node();
  check(table_->graph_exec_set_kernel(executable, node, &parameters),
        "cuGraphExecKernelNodeSetParams");
}

void Context::launch(CUgraphExec executable, CUstream stream) const {
  check(table_->graph_launch(executable, stream), "cuGraphLaunch");
}

}  // namespace funnel::driver
