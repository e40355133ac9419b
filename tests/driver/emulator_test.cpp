// What only the emulator does, and what would crash NVIDIA's driver.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <set>

#include "driver_test.hpp"

namespace {
std::atomic<bool> loses_signals = false;
}

// This stands in for a glibc that loses a condition variable's signal, as 2.27 to 2.40 rarely do.
extern "C" int pthread_cond_signal(pthread_cond_t* cond) {
  static const auto real = reinterpret_cast<decltype(&pthread_cond_signal)>(
      dlvsym(RTLD_NEXT, "pthread_cond_signal", "GLIBC_2.3.2"));
  return loses_signals ? 0 : real(cond);
}

namespace funnel::test {
namespace {

using Buffer = std::span<const std::byte>;
constexpr Word kPoisonWord = Word{emulator::kPoison} << 32U | emulator::kPoison;

class Emulator : public DriverTest {
 protected:
  void SetUp() override { start_emulator({}); }

  /// The values that a program leaves in cell 0, over many seeds.
  template <typename Program>
  std::set<Word> outcomes(std::optional<std::uint64_t> drop_edge, Program program) {
    std::set<Word> seen;
    for (std::uint64_t seed = 1; seed <= 200; ++seed) {
      start_emulator({.seed = seed, .drop_edge = drop_edge});
      program();
      seen.insert(read(device));
    }
    return seen;
  }

  /// A page that faults when it is touched.
  [[nodiscard]] static volatile Word* forbidden_page() {
    return static_cast<Word*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  }

  CUfunction trap = emulator::register_twin("trap", [](auto...) { __builtin_trap(); });
};

TEST_F(Emulator, SeedsReachEveryOrderOfIndependentNodes) {
  const auto seen = outcomes({}, [&] {
    for (Word value = 1; value <= 3; ++value) add_node(digit(value));
    ok(cu.graph_launch(instantiate(), first));
  });
  for (const Word order : {123U, 132U, 213U, 231U, 312U, 321U}) EXPECT_TRUE(seen.contains(order));
}

TEST_F(Emulator, ADroppedStreamWaitGivesAWrongResult) {
  const auto program = [&] {
    ok(launch(first, digit(1)));
    ok(cu.event_record(event, first));
    ok(cu.stream_wait_event(second, event, 0));
    ok(launch(second, digit(2)));
  };
  EXPECT_EQ(outcomes({}, program), std::set<Word>{12});
  EXPECT_EQ(emulator::edges_made(), 1);
  EXPECT_TRUE(outcomes(1, program).contains(21));
}

TEST_F(Emulator, ADroppedGraphEdgeGivesAWrongResult) {
  const auto program = [&] {
    add_node(digit(3), {add_node(digit(2), {add_node(digit(1))})});
    ok(cu.graph_launch(instantiate(), first));
  };
  EXPECT_EQ(outcomes({}, program), std::set<Word>{123});
  const auto seen = outcomes(2, program);
  EXPECT_TRUE(seen.contains(312));
  EXPECT_FALSE(seen.contains(213));
}

TEST_F(Emulator, ASeedPoisonsFreshAndFreedMemory) {
  start_emulator({.seed = 1});
  const CUdeviceptr memory = answer_of(cu.mem_alloc, sizeof(Word));
  EXPECT_EQ(read(memory), kPoisonWord);
  ok(cu.copy_to_device(memory, pinned, sizeof(Word)));
  ok(cu.mem_free(memory));
  ok(launch(first, {kernels.append, {device, memory, 0}}));
  EXPECT_EQ(read(device), kPoisonWord * 10);
}

TEST_F(Emulator, FailsExactlyTheChosenCall) {
  const std::uint64_t opening = emulator::calls_made();
  for (std::uint64_t failing = 1; failing <= 3; ++failing) {
    start_emulator({.fail_call = opening + failing});
    CUdeviceptr memory = 0;
    EXPECT_EQ(cu.stream_query(first), CUDA_SUCCESS);
    EXPECT_EQ(cu.mem_alloc(&memory, 8), failing == 1 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS);
    EXPECT_EQ(launch(first, digit(1)), failing == 2 ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS);
    EXPECT_EQ(cu.stream_synchronize(first), failing == 3 ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS);
    EXPECT_EQ(emulator::calls_made(), opening + 3);
    EXPECT_EQ(read(device), failing == 2 ? 0 : 1);
  }
}

TEST_F(Emulator, AFullDeviceHasRoomAgainAfterAFree) {
  start_emulator({.memory = 4 * kBytes});
  CUdeviceptr memory = 0;
  EXPECT_EQ(cu.mem_alloc(&memory, 4 * kBytes), CUDA_ERROR_OUT_OF_MEMORY);
  ok(cu.mem_free(device));
  EXPECT_EQ(cu.mem_alloc(&memory, 4 * kBytes), CUDA_SUCCESS);
}

/// The device has room for the stacks of `deep` only once `ballast` has been freed.
class EmulatedStacks : public Emulator {
 protected:
  static constexpr std::size_t kFrame = 2048;
  static constexpr std::size_t kStacks = kFrame * emulator::kResidentThreads;

  void SetUp() override {
    start_emulator({.memory = kStacks + kBytes});
    ok(cu.mem_alloc(&ballast, 1));
  }

  CUdeviceptr ballast = 0;
  CUfunction deep = emulator::register_twin(
      "deep", [](emulator::Geometry, Buffer buffer) { ++word_at(unpack(buffer)[0]); },
      {.frame_bytes = kFrame});
};

TEST_F(EmulatedStacks, TheFirstLaunchTakesThemOrFailsWithoutEffect) {
  EXPECT_EQ(launch(first, {deep, {device, 0, 0}}), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(read(device), 0);
  ok(cu.mem_free(ballast));
  for (int round = 0; round < 2; ++round) ok(launch(first, {deep, {device, 0, 0}}));
  EXPECT_EQ(read(device), 2);
  EXPECT_EQ(free_memory(), 0);

  EXPECT_EQ(answer_of(cu.ctx_get_limit, CU_LIMIT_STACK_SIZE), kFrame);
  ok(cu.ctx_set_limit(CU_LIMIT_STACK_SIZE, 1024));
  EXPECT_EQ(free_memory(), kStacks);
}

TEST_F(EmulatedStacks, AGraphTakesThemWhenItIsInstantiatedOrPatched) {
  CUgraphNode node = add_node(digit(1));
  CUgraphExec executable = instantiate();
  const Launch increment{deep, {device, 0, 0}};
  EXPECT_EQ(cu.graph_exec_set_kernel(executable, node, increment.node()), CUDA_ERROR_OUT_OF_MEMORY);
  add_node(increment, {node});
  EXPECT_EQ(cu.graph_instantiate(&executable, graph, 0), CUDA_ERROR_OUT_OF_MEMORY);
  ok(cu.mem_free(ballast));
  executable = instantiate();
  EXPECT_EQ(free_memory(), 0);
  ok(cu.graph_launch(executable, first));
  EXPECT_EQ(read(device), 2);
}

TEST_F(Emulator, AFullDeviceHasOnlyAFewStreams) {
  start_emulator({.memory = emulator::kRoomForStream});
  CUstream stream = nullptr;
  for (std::size_t count = 2; count < emulator::kStreamsOnFullDevice; ++count) {
    ok(cu.stream_create(&stream, 0));
  }
  EXPECT_EQ(cu.stream_create_with_priority(&stream, 0, 0), CUDA_ERROR_OUT_OF_MEMORY);
  ok(cu.mem_free(device));
  EXPECT_EQ(cu.stream_create(&stream, 0), CUDA_SUCCESS);
}

class EmulatedPrintf : public Emulator {
 protected:
  /// Runs a kernel that prints the digits from `begin` up to `end`, each by itself.
  void print_digits(Word begin, Word end) const {
    const auto twin = [](emulator::Geometry, Buffer buffer) {
      const Parameters range = unpack(buffer);
      for (Word digit = range[0]; digit < range[1]; ++digit) emulator::print(std::to_string(digit));
    };
    ok(launch(first, {emulator::register_twin("print", twin), {begin, end, 0}}));
    poll(first);
  }
};

TEST_F(EmulatedPrintf, TextComesOutWhereCudaFlushesAndNotAtAnEventQuery) {
  const std::initializer_list<std::function<void()>> flushes{
      [&] { ok(cu.stream_synchronize(second)); },
      [&] { ok(cu.stream_query(second)); },
      [&] { ok(cu.event_synchronize(event)); },
      [&] { ok(cu.ctx_synchronize()); },
      [&] { ok(cu.copy_to_device(device, pinned, 1)); },
      [&] { ok(cu.copy_to_host(pinned, device, 1)); },
      [&] {
        ok(cu.launch_host_function(second, [](void*) {}, nullptr));
        poll(second);
      },
      [&] { ok(cu.primary_ctx_release(0)); }};
  for (const auto& flush : flushes) {
    EXPECT_EQ(printed_by([&] { print_digits(1, 3); }), "");
    EXPECT_EQ(printed_by(flush), "12") << "flush " << &flush - flushes.begin();
  }
}

TEST_F(EmulatedPrintf, AFullBufferLosesItsOldestText) {
  ok(cu.ctx_set_limit(CU_LIMIT_PRINTF_FIFO_SIZE, 4 * emulator::kSmallestPrintfRecord));
  print_digits(0, 3);
  print_digits(3, 6);
  EXPECT_EQ(printed_by([&] { ok(cu.ctx_synchronize()); }), "2345");
  EXPECT_EQ(cu.ctx_set_limit(CU_LIMIT_PRINTF_FIFO_SIZE, 4096), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(EmulatedPrintf, AWaitThatFailsAfterAFaultStillPrints) {
  print_digits(1, 3);
  ok(launch(first, {trap, {}}));
  while (cu.event_query(event) == CUDA_SUCCESS) std::this_thread::yield();
  EXPECT_EQ(printed_by([&] { EXPECT_EQ(cu.ctx_synchronize(), CUDA_ERROR_LAUNCH_FAILED); }), "12");
}

TEST_F(Emulator, RefusesWhatHasBeenDestroyed) {
  CUgraphNode node = add_node(digit(1));
  CUgraphExec executable = instantiate();
  ok(cu.graph_destroy(graph));
  EXPECT_EQ(cu.graph_exec_set_kernel(executable, node, digit(2).node()), CUDA_ERROR_INVALID_VALUE);
  ok(cu.graph_exec_destroy(executable));
  EXPECT_EQ(cu.graph_launch(executable, first), CUDA_ERROR_INVALID_VALUE);
  ok(cu.stream_destroy(second));
  EXPECT_EQ(launch(second, digit(1)), CUDA_ERROR_INVALID_HANDLE);
  ok(cu.event_destroy(event));
  EXPECT_EQ(cu.event_record(event, first), CUDA_ERROR_INVALID_HANDLE);
  ok(cu.mem_free(device));
  EXPECT_EQ(cu.mem_free(device), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.copy_to_host(pinned, device, 8), CUDA_ERROR_INVALID_VALUE);
  ok(cu.primary_ctx_release(0));
  EXPECT_EQ(cu.stream_query(first), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.mem_alloc(&device, 8), CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

TEST_F(Emulator, AResetDestroysTheContextWhoeverHasRetainedIt) {
  ok(cu.primary_ctx_retain(&context, 0));
  add_node(digit(1));
  CUgraphExec executable = instantiate();
  unsigned long long before = 0;
  unsigned long long after = 0;
  const std::uint64_t calls = emulator::calls_made();
  ok(cu.ctx_get_id(context, &before));
  ok(cu.primary_ctx_reset(0));
  EXPECT_EQ(cu.ctx_get_id(context, &after), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EXPECT_EQ(emulator::calls_made(), calls);
  EXPECT_EQ(cu.ctx_synchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);

  ok(cu.primary_ctx_retain(&context, 0));
  ok(cu.ctx_get_id(context, &after));
  EXPECT_NE(after, before);
  EXPECT_EQ(cu.stream_query(first), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.event_query(event), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.graph_exec_destroy(executable), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.graph_destroy(graph), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.mem_free(device), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.mem_free_host(pinned), CUDA_ERROR_INVALID_VALUE);
  for (int holder = 0; holder < 3; ++holder) EXPECT_EQ(cu.primary_ctx_release(0), CUDA_SUCCESS);
  EXPECT_EQ(cu.primary_ctx_release(0), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(Emulator, NoModeLetsAThreadWaitForTheWholeContextDuringACapture) {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  const std::uint64_t calls = emulator::calls_made();
  ok(cu.exchange_capture_mode(&mode));
  EXPECT_EQ(emulator::calls_made(), calls);
  emulator::begin_capture();
  EXPECT_EQ(cu.ctx_synchronize(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  EXPECT_EQ(emulator::end_capture(), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  ok(cu.exchange_capture_mode(&mode));
}

TEST_F(Emulator, DevicesShareEventWaitsAndPeerCopiesButNotRecords) {
  start_emulator({.devices = 2});
  CUcontext other = answer_of(cu.primary_ctx_retain, 1);
  ok(cu.ctx_set_current(other));
  ok(cu.ctx_enable_peer_access(context, 0));
  CUstream there = new_stream();
  const CUdeviceptr copy = answer_of(cu.mem_alloc, sizeof(Word));
  EXPECT_EQ(cu.event_record(event, there), CUDA_ERROR_INVALID_HANDLE);

  ok(launch(first, gate()));
  ok(launch(first, digit(5)));
  ok(cu.event_record(event, first));
  ok(cu.stream_wait_event(there, event, 0));
  ok(cu.copy_peer_async(copy, other, device, context, sizeof(Word), there));
  open_gate();
  EXPECT_EQ(read(copy), 5);
}

TEST_F(Emulator, ManyThreadsMaySubmitAtOnce) {
  constexpr Word kLaunches = 5000;
  start_emulator({.seed = 7});
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread{[this, stream = new_stream()] {
      for (Word i = 0; i < kLaunches; ++i) ok(launch(stream, {kernels.count, {device, 0, 0}}));
    }};
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(read(device), threads.size() * kLaunches);
}

TEST_F(Emulator, WorkRunsEvenIfTheSignalToAWorkerIsLost) {
  loses_signals = true;
  for (const Word value : {1U, 2U, 3U}) {
    ok(launch(first, digit(value)));
    poll(first);
    // The workers fall asleep.
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  loses_signals = false;
  EXPECT_EQ(read(device), 123);
}

TEST_F(Emulator, AFullBacklogHoldsUpTheNextSubmission) {
  const std::vector<std::byte> pageable(std::size_t{40} << 20U, std::byte{1});
  const CUdeviceptr memory = answer_of(cu.mem_alloc, pageable.size());
  ok(cu.copy_to_device_async(memory, pageable.data(), pageable.size(), first));
  ok(launch(second, digit(1)));
  EXPECT_EQ(cu.stream_query(first), CUDA_SUCCESS);
}

TEST_F(Emulator, AnIllegalAccessIsStickyAndDropsPendingWork) {
  // Not an atomic store, which would fault inside ThreadSanitizer while it holds its own locks.
  const auto stray = [](emulator::Geometry, Buffer) { *forbidden_page() = 1; };
  ok(launch(first, gate()));
  ok(launch(first, {emulator::register_twin("stray", stray), {}}));
  ok(launch(first, {kernels.count, {address_of(pinned), 0, 0}}));
  open_gate();
  EXPECT_EQ(cu.stream_synchronize(first), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(cu.stream_query(second), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(launch(second, digit(1)), CUDA_ERROR_ILLEGAL_ADDRESS);
  emulator::stop();
  EXPECT_EQ(pinned[0], 0);
}

TEST_F(Emulator, ATrapEndsAWaitForAnotherStream) {
  ok(launch(first, gate()));
  ok(launch(second, {trap, {}}));
  EXPECT_EQ(cu.stream_synchronize(first), CUDA_ERROR_LAUNCH_FAILED);
}

TEST_F(Emulator, WorkersBlockAsynchronousSignals) {
  const auto inspect = [](emulator::Geometry, Buffer buffer) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    word_at(unpack(buffer)[0]) = sigismember(&blocked, SIGINT) == 1 ? 1 : 0;
  };
  ok(launch(first, {emulator::register_twin("inspect", inspect), {device, 0, 0}}));
  EXPECT_EQ(read(device), 1);
}

TEST_F(Emulator, WorkAfterStopStartsTheWorkersAgain) {
  emulator::stop();
  ok(launch(first, digit(3)));
  EXPECT_EQ(read(device), 3);
}

TEST_F(Emulator, TheChildOfAForkIsRefusedAndCanExit) {
  ok(launch(first, gate()));
  const pid_t child = fork();
  if (child == 0) {
    emulator::stop();
    _exit(cu.stream_synchronize(first) == CUDA_ERROR_NOT_INITIALIZED ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

class EmulatorDeathTest : public Emulator {
 protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  void fault_on_the_host(void (*handler)(int)) {
    std::signal(SIGSEGV, handler);
    start_emulator({});
    *forbidden_page() = read(device);
  }
};

TEST_F(EmulatorDeathTest, AHostFaultKeepsItsDefaultAction) {
  EXPECT_EXIT(fault_on_the_host(SIG_DFL), testing::KilledBySignal(SIGSEGV), "");
}

TEST_F(EmulatorDeathTest, AHostFaultKeepsItsHandler) {
  EXPECT_EXIT(fault_on_the_host([](int) { _exit(17); }), testing::ExitedWithCode(17), "");
}

}  // namespace
}  // namespace funnel::test
