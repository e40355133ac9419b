// One device's primary context: typed calls that throw, and an owner for each resource.
#pragma once

#include <atomic>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include "driver/launch.hpp"
#include "driver/relaxed_capture.hpp"
#include "driver/table.hpp"
#include "support/bytes.hpp"
#include "support/error.hpp"

namespace funnel::driver {

/// Gives a resource back, on any thread and at any time.
template <typename Handle>
class Destroy {
 public:
  using Function = CUresult (*)(Handle);

  Destroy(const Table& table, Function function) : table_{&table}, function_{function} {}
  /// For an owner that is empty, or whose resource is not the driver's.
  template <std::convertible_to<Function> Other>
  Destroy(Other function) : function_{function} {}  // NOLINT(*-explicit-*): as a function pointer

  void operator()(Handle handle) const {
    std::optional<RelaxedCapture> relaxed;
    if (table_ != nullptr) relaxed.emplace(*table_);
    function_(handle);
  }

 private:
  const Table* table_ = nullptr;
  Function function_;
};

/// Owns a handle. The handle itself is the view.
template <typename Handle>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle>>;

using Stream = Owner<CUstream>;
using Event = Owner<CUevent>;
using Graph = Owner<CUgraph>;
using Executable = Owner<CUgraphExec>;
using PinnedMemory = std::unique_ptr<std::byte, Destroy<void*>>;

/// A call has failed for lack of device memory, and has had no effect.
class DeviceFull : public DriverError {
 public:
  using DriverError::DriverError;
};

using Duration = std::chrono::duration<float, std::micro>;

/// The name of an error, and the driver's text for it.
[[nodiscard]] std::string describe(const Table& table, CUresult result);

/// Calls that create a resource or submit work need the context to be `Current`. Queries and waits
/// do not. No call disturbs a stream capture of the program's.
class Context {
 public:
  /// Makes a context the calling thread's, and then gives the thread its own back. It is a
  /// RelaxedCapture too.
  class Current {
   public:
    explicit Current(const Context& context);
    ~Current();

   private:
    const Table* table_;
    RelaxedCapture relaxed_;
    CUcontext displaced_ = nullptr;
  };

  Context(const Table& table, CUdevice device);
  ~Context();

  /// Throws a DriverError unless the call has succeeded.
  void check(CUresult result, const char* call) const {
    if (result != CUDA_SUCCESS) [[unlikely]]
      fail(result, call);
  }

  /// Whether the program has reset the device, which destroys all that the context held.
  [[nodiscard]] bool has_been_reset() const;

  [[nodiscard]] CUdevice device() const { return device_; }
  [[nodiscard]] CUcontext handle() const { return context_; }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::size_t multiprocessors() const;
  /// Whether kernels use the host's own page tables, and so reach all of its memory, as on Grace.
  [[nodiscard]] bool shares_page_tables() const;
  [[nodiscard]] std::size_t total_memory() const;
  [[nodiscard]] std::size_t free_memory() const;
  [[nodiscard]] std::uint32_t most_threads(CUfunction function) const;
  /// How many blocks of this size, without shared memory, the whole device can run at once.
  [[nodiscard]] std::uint32_t resident_blocks(CUfunction function, std::uint32_t threads) const;
  [[nodiscard]] std::uint32_t most_shared_bytes(CUfunction function) const;

  [[nodiscard]] bool is_emulated() const { return table_->register_twin != nullptr; }
  /// For the emulator only.
  [[nodiscard]] CUfunction twin_of(const KernelCode& code) const;
  /// Null if the image has no code for this device. It stays loaded as long as the context lives.
  [[nodiscard]] CUmodule try_load(std::span<const std::byte> image) const;
  /// Null if the module is, or if the kernel cannot be loaded.
  [[nodiscard]] CUfunction try_find(CUmodule module, const char* kernel) const;

  /// Nothing if the device is full.
  [[nodiscard]] std::optional<CUdeviceptr> allocate(std::size_t size) const;
  void free(CUdeviceptr address) const;
  [[nodiscard]] PinnedMemory allocate_pinned(std::size_t size) const;
  /// Null if no more can be pinned.
  [[nodiscard]] PinnedMemory try_allocate_pinned(std::size_t size) const;
  /// Whether the device can reach all of this memory by itself: it is pinned or managed.
  [[nodiscard]] bool is_pinned(HostRange range) const;

  [[nodiscard]] Stream create_stream(Priority priority = {}) const;
  /// Null if the device is too full for another stream.
  [[nodiscard]] Stream try_create_stream(Priority priority = {}) const;
  /// On a full device this is the context's default stream, which needs no memory.
  [[nodiscard]] Stream create_stream_or_default(Priority priority = {}) const;
  [[nodiscard]] Event create_event() const;
  [[nodiscard]] Event create_timed_event() const;
  void record(CUevent event, CUstream stream) const;
  void wait(CUstream stream, CUevent event) const;
  /// Later work on the stream waits until the host has counted up to `value`.
  void wait(CUstream stream, const std::atomic<std::uint32_t>& pinned, std::uint32_t value) const;
  /// How many such waits have yet to end. A free would wait for them, and so perhaps for itself.
  [[nodiscard]] std::atomic<std::uint32_t>& bars() const { return bars_; }
  /// Runs `function` in stream order, on a thread of the driver's. It must make no CUDA call.
  void call(std::function<void()> function, CUstream stream) const;
  [[nodiscard]] bool is_idle(CUstream stream) const;
  void synchronize(CUstream stream) const;
  /// Waits for all work in the context, other CUDA code's too.
  void synchronize() const;
  [[nodiscard]] bool reached(CUevent event) const;
  void synchronize(CUevent event) const;
  [[nodiscard]] Duration elapsed(CUevent start, CUevent stop) const;

  /// Throws DeviceFull if there is no memory for the kernel's stacks.
  void launch(const Launch& launch, CUstream stream) const;
  void upload(CUdeviceptr to, std::span<const std::byte> from, CUstream stream) const;
  void download(std::span<std::byte> to, CUdeviceptr from, CUstream stream) const;

  [[nodiscard]] Graph create_graph() const;
  [[nodiscard]] CUgraphNode add_node(CUgraph graph, const Launch& launch,
                                     std::span<const CUgraphNode> predecessors) const;
  /// What a programmatic edge waits for in the kernel that it comes from.
  enum class Port : std::uint8_t {
    start,
    /// Its blocks have ended. The next kernel must wait by itself until their writes can be seen.
    last_block,
  };
  [[nodiscard]] bool has_programmatic_edges() const { return has_programmatic_edges_; }
  void add_programmatic_edge(CUgraph graph, CUgraphNode from, Port port, CUgraphNode to) const;
  [[nodiscard]] Executable instantiate(CUgraph graph) const;
  void patch(CUgraphExec executable, CUgraphNode node, const Launch& launch) const;
  void launch(CUgraphExec executable, CUstream stream) const;

 private:
  [[noreturn]] void fail(CUresult result, const char* call) const;
  [[nodiscard]] int attribute(CUdevice_attribute which) const;
  [[nodiscard]] std::uint32_t attribute(CUfunction function, CUfunction_attribute which) const;
  [[nodiscard]] bool is_ready(CUresult result) const;
  [[nodiscard]] Event create_event(unsigned flags) const;

  const Table* table_;
  CUdevice device_;
  CUcontext context_ = nullptr;
  unsigned long long id_ = 0;
  bool has_programmatic_edges_ = false;
  mutable std::atomic<std::uint32_t> bars_ = 0;
};

}  // namespace funnel::driver
