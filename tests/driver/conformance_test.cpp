// What the runtime relies on in a CUDA driver. NVIDIA's driver and the emulator must both pass.
#include <dlfcn.h>

#include <thread>

#include "driver/nvidia.hpp"
#include "driver_test.hpp"

namespace funnel::test {
namespace {

class Conformance : public DriverTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "Nvidia") {
      start_emulator({.seed = GetParam() == "Emulator" ? std::nullopt : std::optional{1U}});
      return;
    }
    std::string why_not;
    const auto table = driver::load_nvidia(why_not);
    if (!table) GTEST_SKIP() << why_not;
    cu = *table;
    open();
    CUmodule module = answer_of(cu.module_load, kPtx, 0, nullptr, nullptr);
    ok(cu.module_get_function(&kernels.append, module, "append"));
    ok(cu.module_get_function(&kernels.gate, module, "gate"));
    ok(cu.module_get_function(&kernels.count, module, "count"));
    ok(cu.module_get_function(&kernels.bounded, module, "bounded"));
  }

  void TearDown() override {
    open_gate();
    if (context != nullptr) EXPECT_EQ(cu.ctx_synchronize(), CUDA_SUCCESS);
    DriverTest::TearDown();
  }

  /// The memory type, and whether it is managed.
  [[nodiscard]] std::pair<unsigned, unsigned> describe(CUdeviceptr address) const {
    std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    std::pair<unsigned, unsigned> answer{99, 0};
    std::array<void*, 2> places{&answer.first, &answer.second};
    ok(cu.pointer_get_attributes(2, attributes.data(), places.data(), address));
    return answer;
  }

  /// Runs `action` on another thread while this one captures a stream in global mode. Returns the
  /// result of the capture.
  template <typename Action>
  [[nodiscard]] CUresult capture_beside(Action action) const {
    const auto run = [&] {
      std::thread{[&] {
        EXPECT_EQ(cu.ctx_set_current(context), CUDA_SUCCESS);
        action();
      }}.join();
    };
    if (GetParam() != "Nvidia") {
      emulator::begin_capture();
      run();
      return emulator::end_capture();
    }
    void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    ok(reinterpret_cast<PFN_cuStreamBeginCapture_v10010>(dlsym(library, "cuStreamBeginCapture_v2"))(
        second, CU_STREAM_CAPTURE_MODE_GLOBAL));
    run();
    CUgraph captured = nullptr;
    return reinterpret_cast<PFN_cuStreamEndCapture_v10000>(dlsym(library, "cuStreamEndCapture"))(
        second, &captured);
  }
};

TEST_P(Conformance, FillsTheWholeTable) {
  const std::initializer_list<std::pair<const char*, bool>> entries{
#define FUNNEL_ENTRY(member, symbol, type) {#symbol, cu.member != nullptr},
      FUNNEL_DRIVER_FUNCTIONS(FUNNEL_ENTRY)
#undef FUNNEL_ENTRY
  };
  for (const auto& [name, filled] : entries) EXPECT_TRUE(filled) << name;
}

TEST_P(Conformance, AStreamWaitsForACounterInPinnedMemory) {
  ok(launch(second, digit(0)));  // A kernel's first launch may wait for every stream.
  ok(cu.stream_synchronize(second));
  ok(cu.stream_wait_value(first, address_of(pinned), 2, CU_STREAM_WAIT_VALUE_GEQ));
  ok(launch(first, digit(2)));
  std::atomic_ref counter{*reinterpret_cast<std::uint32_t*>(pinned)};
  counter = 1;
  ok(launch(second, digit(1)));
  ok(cu.stream_synchronize(second));
  EXPECT_EQ(cu.stream_query(first), CUDA_ERROR_NOT_READY);
  counter = 3;
  EXPECT_EQ(read(device), 12);
}

#if CUDA_VERSION >= 12030
TEST_P(Conformance, AKernelBehindAStartEdgePassesItsPredecessorButTheGraphEndsAfterBoth) {
  const int generation = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  if (cu.graph_add_edges == nullptr || generation < 9) GTEST_SKIP() << "it has no such edges";
  auto* const held = add_node(gate());
  auto* const passing = add_node({kernels.append, {address_of(pinned), device, 7}});
  CUgraphEdgeData edge{};
  edge.from_port = CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER;
  edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  ok(cu.graph_add_edges(graph, &held, &passing, &edge, 1));
  ok(cu.graph_launch(instantiate(), first));
  ok(cu.event_record(event, first));
  ok(launch(first, {kernels.append, {address_of(pinned), address_of(pinned), 1}}));
  while (std::atomic_ref{*pinned} == 0) std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::milliseconds{2});
  EXPECT_EQ(cu.event_query(event), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(std::atomic_ref{*pinned}, 7);
  open_gate();
  ok(cu.stream_synchronize(first));
  EXPECT_EQ(*pinned, 71);
}
#endif

TEST_P(Conformance, AHostFunctionRunsInTheOrderOfAnUrgentStream) {
  CUstream urgent = answer_of(cu.stream_create_with_priority, CU_STREAM_NON_BLOCKING, -100);
  const auto append = [&](Word value) {
    ok(launch(urgent, {kernels.append, {address_of(pinned), address_of(pinned), value}}));
  };
  append(1);
  const CUhostFn append_two = [](void* word) {
    Word& value = *static_cast<Word*>(word);
    value = value * 10 + 2;
  };
  ok(cu.launch_host_function(urgent, append_two, pinned));
  append(3);
  ok(cu.stream_synchronize(urgent));
  EXPECT_EQ(*pinned, 123);
}

TEST_P(Conformance, DescribesDevicesAndErrors) {
  EXPECT_EQ(attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), 1024);
  CUdevice beyond = 0;
  EXPECT_EQ(cu.device_get(&beyond, answer_of(cu.device_get_count)), CUDA_ERROR_INVALID_DEVICE);
  const char* text = nullptr;
  ok(cu.get_error_name(CUDA_ERROR_OUT_OF_MEMORY, &text));
  EXPECT_STREQ(text, "CUDA_ERROR_OUT_OF_MEMORY");
}

TEST_P(Conformance, AContextKeepsItsIdWhileItLives) {
  unsigned long long named = 0;
  unsigned long long current = 1;
  ok(cu.ctx_get_id(context, &named));
  ok(cu.primary_ctx_retain(&context, 0));
  ok(cu.primary_ctx_release(0));
  ok(cu.ctx_get_id(nullptr, &current));
  EXPECT_EQ(named, current);
}

TEST_P(Conformance, AnUnsafeCallOnAnotherThreadFailsAndEndsACapture) {
  ok(cu.event_record(event, first));
  CUdeviceptr memory = 0;
  const auto fails_with_capture = [&](auto call) {
    CUresult result = CUDA_SUCCESS;
    return capture_beside([&] { result = call(); }) == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED &&
           result == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  };
  EXPECT_TRUE(fails_with_capture([&] { return cu.mem_alloc(&memory, kBytes); }));
  EXPECT_TRUE(fails_with_capture([&] { return cu.event_query(event); }));
  EXPECT_TRUE(fails_with_capture([&] { return cu.stream_synchronize(first); }));
}

TEST_P(Conformance, AThreadInRelaxedModeLeavesACaptureAlone) {
  const auto work = [&] {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    EXPECT_EQ(cu.exchange_capture_mode(&mode), CUDA_SUCCESS);
    EXPECT_EQ(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
    CUdeviceptr memory = 0;
    EXPECT_EQ(cu.mem_alloc(&memory, kBytes), CUDA_SUCCESS);
    EXPECT_EQ(launch(first, digit(4)), CUDA_SUCCESS);
    EXPECT_EQ(cu.event_record(event, first), CUDA_SUCCESS);
    EXPECT_EQ(cu.stream_synchronize(first), CUDA_SUCCESS);
    EXPECT_EQ(cu.event_query(event), CUDA_SUCCESS);
    EXPECT_EQ(cu.mem_free(memory), CUDA_SUCCESS);
  };
  EXPECT_EQ(capture_beside(work), CUDA_SUCCESS);
  EXPECT_EQ(read(device), 4);
}

TEST_P(Conformance, CreatingNeedsACurrentContext) {
  std::thread{[&] {
    CUdeviceptr memory = 0;
    CUstream stream = nullptr;
    CUevent other = nullptr;
    EXPECT_EQ(cu.mem_alloc(&memory, 8), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cu.stream_create(&stream, 0), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cu.event_create(&other, 0), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cu.ctx_synchronize(), CUDA_ERROR_INVALID_CONTEXT);
  }}.join();
}

TEST_P(Conformance, AStreamNeedsNoCurrentContext) {
  std::thread{[&] {
    EXPECT_EQ(launch(first, digit(7)), CUDA_SUCCESS);
    EXPECT_EQ(cu.event_record(event, first), CUDA_SUCCESS);
    EXPECT_EQ(cu.stream_wait_event(second, event, 0), CUDA_SUCCESS);
    EXPECT_EQ(cu.stream_synchronize(second), CUDA_SUCCESS);
    EXPECT_EQ(cu.event_query(event), CUDA_SUCCESS);
  }}.join();
  EXPECT_EQ(read(device), 7);
}

TEST_P(Conformance, AStreamKeepsItsOrderAndCopiesParametersAtTheCall) {
  ok(launch(first, gate()));
  for (Word value = 1; value <= 9; ++value) ok(launch(first, digit(value)));
  EXPECT_EQ(cu.stream_query(first), CUDA_ERROR_NOT_READY);
  open_gate();
  EXPECT_EQ(read(device), 123456789);
  EXPECT_EQ(cu.stream_query(first), CUDA_SUCCESS);
}

TEST_P(Conformance, ALongKernelDoesNotHoldUpAnotherStream) {
  ok(launch(first, gate()));
  ok(launch(second, digit(1)));
  ok(cu.stream_synchronize(second));
  EXPECT_EQ(cu.stream_query(first), CUDA_ERROR_NOT_READY);
}

TEST_P(Conformance, TheDefaultStreamIsOrderedWithBlockingStreams) {
  CUstream blocking = new_stream(CU_STREAM_DEFAULT);
  ok(launch(blocking, gate()));
  ok(launch(blocking, digit(1)));
  ok(launch(nullptr, digit(2)));
  ok(launch(blocking, digit(3)));
  open_gate();
  EXPECT_EQ(read(device), 123);
}

TEST_P(Conformance, WorkProgressesWithoutFurtherCalls) {
  ok(launch(first, {kernels.append, {address_of(pinned + 1), device, 5}}));
  ok(launch(first, {kernels.append, {address_of(pinned), address_of(pinned + 1), 2}}));
  while (std::atomic_ref{pinned[0]} == 0) std::this_thread::yield();
  EXPECT_EQ(pinned[0], 52);
}

TEST_P(Conformance, AWaitCapturesTheLatestRecordAtTheCall) {
  CUstream idle = new_stream();
  ok(launch(first, gate()));
  ok(launch(first, digit(1)));
  ok(cu.event_record(event, first));
  EXPECT_EQ(cu.event_query(event), CUDA_ERROR_NOT_READY);
  ok(cu.stream_wait_event(second, event, 0));
  ok(cu.event_record(event, idle));
  ok(launch(second, digit(2)));
  EXPECT_EQ(cu.stream_query(second), CUDA_ERROR_NOT_READY);
  open_gate();
  EXPECT_EQ(read(device), 12);
}

TEST_P(Conformance, AnEventWithoutARecordHoldsNothingUp) {
  EXPECT_EQ(cu.event_query(event), CUDA_SUCCESS);
  ok(cu.stream_wait_event(second, event, 0));
  ok(launch(first, gate()));
  ok(cu.event_record(event, first));
  ok(cu.stream_synchronize(second));
  EXPECT_EQ(cu.event_query(event), CUDA_ERROR_NOT_READY);
}

TEST_P(Conformance, OnlyFinishedTimedEventsGiveElapsedTimes) {
  CUevent start = answer_of(cu.event_create, 0);
  CUevent end = answer_of(cu.event_create, 0);
  float milliseconds = -1;
  EXPECT_EQ(cu.event_elapsed_time(&milliseconds, start, end), CUDA_ERROR_INVALID_HANDLE);
  ok(cu.event_record(start, first));
  ok(launch(first, gate()));
  ok(cu.event_record(end, first));
  ok(cu.event_record(event, first));
  EXPECT_EQ(cu.event_elapsed_time(&milliseconds, start, end), CUDA_ERROR_NOT_READY);
  open_gate();
  ok(cu.event_synchronize(event));
  ok(cu.event_elapsed_time(&milliseconds, start, end));
  EXPECT_GE(milliseconds, 0);
  EXPECT_EQ(cu.event_elapsed_time(&milliseconds, start, event), CUDA_ERROR_INVALID_HANDLE);
}

TEST_P(Conformance, WorkOutlivesItsStreamEventAndGraph) {
  add_node(digit(2));
  CUgraphExec executable = instantiate();
  ok(launch(first, gate()));
  ok(launch(first, digit(1)));
  ok(cu.event_record(event, first));
  ok(cu.stream_wait_event(second, event, 0));
  ok(cu.graph_launch(executable, second));
  ok(cu.event_destroy(event));
  ok(cu.graph_exec_destroy(executable));
  ok(cu.graph_destroy(graph));
  ok(cu.stream_destroy(first));
  ok(cu.stream_destroy(second));
  open_gate();
  EXPECT_EQ(read(device), 12);
}

TEST_P(Conformance, TheGeometryIsCheckedAndHonoured) {
  const auto count = [&](unsigned blocks, unsigned threads) {
    return launch(first, {kernels.count, {device, 0, 0}, {blocks, threads}});
  };
  EXPECT_EQ(count(0, 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(count(1, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(count(1, 1025), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(count(1U << 31U, 1), CUDA_ERROR_INVALID_VALUE);
  ok(count(3, 1024));
  EXPECT_EQ(read(device), 3 * 1024);
}

TEST_P(Conformance, ALaunchStaysWithinTheKernelsBounds) {
  EXPECT_EQ(most_threads(kernels.bounded), 64);
  EXPECT_EQ(launch(first, {kernels.bounded, {device, 0, 0}, {1, 128}}), CUDA_ERROR_INVALID_VALUE);
  ok(launch(first, {kernels.bounded, {device, 0, 0}, {1, 64}}));
  EXPECT_EQ(read(device), 64);
}

TEST_P(Conformance, PinnedCopiesTouchTheHostOnlyWhenTheyRun) {
  ok(launch(first, gate()));
  ok(cu.copy_to_device_async(device, pinned, kBytes / 2, first));
  ok(cu.copy_on_device_async(cell(1), device, sizeof(Word), first));
  ok(cu.copy_to_host_async(&pinned[kWords - 1], cell(1), sizeof(Word), first));
  pinned[0] = 8;
  pinned[kWords - 1] = 1;
  open_gate();
  ok(cu.stream_synchronize(first));
  EXPECT_EQ(pinned[kWords - 1], 8);
}

TEST_P(Conformance, PageableCopiesAreDoneWithTheHostWhenTheyReturn) {
  Word value = 4;
  ok(cu.copy_to_device_async(device, &value, sizeof value, first));
  value = 9;
  ok(launch(first, digit(2)));
  ok(cu.copy_to_host_async(&value, device, sizeof value, first));
  EXPECT_EQ(value, 42);
}

TEST_P(Conformance, ACopyStaysInsideItsAllocation) {
  std::vector<Word> host(kWords + 1);
  EXPECT_EQ(cu.copy_to_device_async(device, host.data(), kBytes + 8, first),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.copy_to_host_async(host.data(), cell(1), kBytes, first), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.copy_to_device_async(device, host.data(), 0, first), CUDA_SUCCESS);
}

TEST_P(Conformance, FreeingWaitsForTheDevice) {
  ok(launch(first, {kernels.append, {address_of(pinned), device, 6}}));
  ok(cu.mem_free(device));
  EXPECT_EQ(pinned[0], 6);
}

TEST_P(Conformance, RefusesImpossibleAllocationsAndFrees) {
  std::size_t total = 0;
  const std::size_t free = answer_of(cu.mem_get_info, &total);
  EXPECT_LT(free, total);
  CUdeviceptr memory = 0;
  EXPECT_EQ(cu.mem_alloc(&memory, 2 * total), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(cu.mem_alloc(&memory, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.mem_free(cell(1)), CUDA_ERROR_INVALID_VALUE);
}

TEST_P(Conformance, TellsKindsOfMemoryApart) {
  const Word pageable = 0;
  EXPECT_EQ(describe(cell(3)), std::pair(unsigned{CU_MEMORYTYPE_DEVICE}, 0U));
  EXPECT_EQ(describe(address_of(pinned + 3)), std::pair(unsigned{CU_MEMORYTYPE_HOST}, 0U));
  EXPECT_EQ(describe(address_of(&pageable)), std::pair(0U, 0U));
}

TEST_P(Conformance, AGraphKeepsItsEdgesAndItsPlaceInTheStream) {
  CUgraphNode top = add_node(digit(2));
  CUgraphNode left = add_node({kernels.append, {cell(1), device, 3}}, {top});
  CUgraphNode right = add_node({kernels.append, {cell(2), device, 4}}, {top});
  add_node(digit(5), {left, right});
  ok(launch(first, digit(1)));
  ok(cu.graph_launch(instantiate(), first));
  ok(launch(first, digit(6)));
  EXPECT_EQ(read(device), 1256);
  EXPECT_EQ(read(cell(1)), 123);
  EXPECT_EQ(read(cell(2)), 124);
}

TEST_P(Conformance, AnExecutableGraphNeverOverlapsItself) {
  add_node(digit(2));
  CUgraphExec executable = instantiate();
  ok(launch(first, gate()));
  ok(launch(first, digit(1)));
  ok(cu.graph_launch(executable, first));
  ok(cu.graph_launch(executable, second));
  ok(launch(second, digit(3)));
  open_gate();
  EXPECT_EQ(read(device), 1223);
}

TEST_P(Conformance, APatchAffectsOnlyLaterLaunches) {
  CUgraphNode kernel = add_node(digit(1));
  CUgraphExec executable = instantiate();
  ok(launch(first, gate()));
  ok(cu.graph_launch(executable, first));
  ok(cu.graph_exec_set_kernel(executable, kernel, digit(2).node()));
  ok(cu.graph_launch(executable, first));
  open_gate();
  EXPECT_EQ(read(device), 12);
}

TEST_P(Conformance, RefusesMalformedGraphsAndPatches) {
  CUgraphNode node = add_node(digit(1));
  CUgraphExec executable = instantiate();
  const std::array twice{node, node};
  CUgraphNode refused = nullptr;
  EXPECT_EQ(cu.graph_add_kernel_node(&refused, graph, twice.data(), twice.size(), digit(2).node()),
            CUDA_ERROR_INVALID_VALUE);
  const Launch no_blocks{kernels.append, {device, device, 2}, {0, 1}};
  EXPECT_EQ(cu.graph_exec_set_kernel(executable, node, no_blocks.node()), CUDA_ERROR_INVALID_VALUE);
}

INSTANTIATE_TEST_SUITE_P(Driver, Conformance,
                         testing::Values("Emulator", "SeededEmulator", "Nvidia"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace funnel::test
