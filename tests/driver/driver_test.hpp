// The fixture of the driver tests: a context, two streams, an event and a few words of memory.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <vector>

#include "kernels.hpp"

namespace funnel::test {

template <typename Action>
std::string printed_by(Action action) {
  testing::internal::CaptureStdout();
  action();
  return testing::internal::GetCapturedStdout();
}

inline CUdeviceptr address_of(const Word* word) { return std::bit_cast<CUdeviceptr>(word); }

/// A kernel and its parameters, in the form that streams and graphs take.
class Launch {
 public:
  Launch(CUfunction function, std::vector<Word> words, emulator::Geometry geometry = {1, 1})
      : words_{std::move(words)}, size_{words_.size() * sizeof(Word)} {
    node_.func = function;
    node_.gridDimX = geometry.blocks;
    node_.blockDimX = geometry.threads;
    node_.gridDimY = node_.gridDimZ = node_.blockDimY = node_.blockDimZ = 1;
    node_.extra = extra_.data();
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() { std::ranges::fill(words_, 0); }

  [[nodiscard]] const CUDA_KERNEL_NODE_PARAMS* node() const { return &node_; }

 private:
  std::vector<Word> words_;
  std::size_t size_;
  std::array<void*, 5> extra_{CU_LAUNCH_PARAM_BUFFER_POINTER, words_.data(),
                              CU_LAUNCH_PARAM_BUFFER_SIZE, &size_, CU_LAUNCH_PARAM_END};
  CUDA_KERNEL_NODE_PARAMS node_{};
};

class DriverTest : public testing::Test {
 protected:
  static constexpr std::size_t kWords = 128;
  static constexpr std::size_t kBytes = kWords * sizeof(Word);

  /// Makes the fixture's objects on device 0 of `cu`, and zeroes the memory.
  void open() {
    ok(cu.primary_ctx_retain(&context, 0));
    ok(cu.ctx_set_current(context));
    first = new_stream();
    second = new_stream();
    ok(cu.event_create(&event, CU_EVENT_DISABLE_TIMING));
    ok(cu.graph_create(&graph, 0));
    ok(cu.mem_alloc(&device, kBytes));
    pinned = new_pinned();
    gate_ = new_pinned();
    ok(cu.copy_to_device(device, pinned, kBytes));
  }

  void start_emulator(const emulator::Options& options) {
    cu = emulator::start(options);
    kernels = register_twins();
    gate_ = nullptr;
    open();
  }

  void TearDown() override {
    open_gate();
    emulator::stop();
  }

  [[nodiscard]] CUstream new_stream(unsigned flags = CU_STREAM_NON_BLOCKING) const {
    return answer_of(cu.stream_create, flags);
  }

  [[nodiscard]] Word* new_pinned() const {
    void* const memory = answer_of(cu.mem_host_alloc, kBytes, CU_MEMHOSTALLOC_DEVICEMAP);
    return static_cast<Word*>(std::memset(memory, 0, kBytes));
  }

  [[nodiscard]] CUdeviceptr cell(std::size_t index) const { return device + index * sizeof(Word); }

  CUresult launch(CUstream stream, const Launch& launch) const {
    const CUDA_KERNEL_NODE_PARAMS& node = *launch.node();
    return cu.launch_kernel(node.func, node.gridDimX, 1, 1, node.blockDimX, 1, 1, 0, stream,
                            nullptr, node.extra);
  }

  /// Appends a decimal digit to cell 0.
  [[nodiscard]] Launch digit(Word value) const { return {kernels.append, {device, device, value}}; }

  /// Holds up what follows it until open_gate().
  [[nodiscard]] Launch gate() const { return {kernels.gate, {address_of(gate_), 0, 0}}; }

  void open_gate() const {
    if (gate_ != nullptr) std::atomic_ref{* gate_} = 1;
  }

  /// Waits for a stream by queries of the event alone.
  void poll(CUstream stream) const {
    ok(cu.event_record(event, stream));
    while (cu.event_query(event) == CUDA_ERROR_NOT_READY) std::this_thread::yield();
  }

  /// Waits for the device, and reads a word of its memory.
  [[nodiscard]] Word read(CUdeviceptr address) const {
    Word value = 0;
    ok(cu.ctx_synchronize());
    ok(cu.copy_to_host(&value, address, sizeof value));
    return value;
  }

  [[nodiscard]] std::size_t free_memory() const {
    std::size_t total = 0;
    return answer_of(cu.mem_get_info, &total);
  }

  [[nodiscard]] int attribute(CUdevice_attribute which) const {
    return answer_of(cu.device_get_attribute, which, 0);
  }

  [[nodiscard]] int most_threads(CUfunction function) const {
    return answer_of(cu.func_get_attribute, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
  }

  CUgraphNode add_node(const Launch& launch, std::initializer_list<CUgraphNode> after = {}) const {
    return answer_of(cu.graph_add_kernel_node, graph, after.size() > 0 ? after.begin() : nullptr,
                     after.size(), launch.node());
  }

  [[nodiscard]] CUgraphExec instantiate() const {
    return answer_of(cu.graph_instantiate, graph, 0);
  }

  driver::Table cu;
  Kernels kernels{};
  CUcontext context = nullptr;
  CUstream first = nullptr;
  CUstream second = nullptr;
  CUevent event = nullptr;
  CUgraph graph = nullptr;
  CUdeviceptr device = 0;
  Word* pinned = nullptr;

 private:
  Word* gate_ = nullptr;
};

}  // namespace funnel::test
