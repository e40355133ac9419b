// How batches of kernels become graphs.
#include <algorithm>
#include <functional>

#include "device_test.hpp"

namespace funnel::test {
namespace {

using schedule::Node;

/// Gives batches straight to a submitter, so that no clock decides where they end.
class Graphs : public DeviceTest {
 protected:
  explicit Graphs(std::optional<std::uint64_t> seed = 5) : DeviceTest{seed} { take_micros(1); }

  void take_micros(float micros) {
    estimate.forget();
    estimate.add(driver::Duration{micros});
    spy.elapsed_milliseconds = micros > 1 ? micros / 1000 : 0;
  }

  Serial add(schedule::KernelLaunch launch, std::initializer_list<Serial> after = {}) {
    Node& node = ring.push();
    node.kernel = std::move(launch);
    node.predecessors.assign(after);
    node.state = Node::State::ready;
    node.is_blocking = adds_blocking_constructs;
    node.ready_order = ready_order++;
    batch.push_back(&node);
    return node.serial;
  }

  /// It follows the batch's last command, if there is one.
  Serial add_to_chain(const schedule::KernelLaunch& launch) {
    return batch.empty() ? add(launch) : add(launch, {batch.back()->serial});
  }

  Node& add_copy(const schedule::TransferCommand& copy, std::initializer_list<Serial> after) {
    Node& node = ring[add(device.copy_kernels.launch_for(*copy).value(), after)];
    node.kind = Node::Kind::small_copy;
    node.transfer = copy;
    return node;
  }

  void submit() { submitter.submit(std::exchange(batch, {})); }

  void retire() {
    streams.poll();
    streams.settle();
    ring.retire_finished();
  }

  void finish() {
    if (!batch.empty()) submit();
    wait_until([this] {
      retire();
      return ring.empty();
    });
  }

  /// Runs a chain whose every link writes a cell of its own, and checks them all.
  void run_chain(std::size_t length, Word digit) {
    std::fill_n(cells.begin(), length + 1, 0);
    Serial last = add(append(cells[1], cells[0], digit));
    for (std::size_t i = 1; i < length; ++i) last = add(append(cells[i + 1], cells[i], 1), {last});
    finish();
    Word wanted = digit;
    for (std::size_t i = 1; i <= length; ++i, wanted = wanted * 10 + 1) ASSERT_EQ(cells[i], wanted);
  }

  /// A binary tree, each kernel after its parent. It is too wide to be run as a chain.
  void run_tree() {
    constexpr std::size_t kSize = 64;
    std::fill_n(cells.begin(), kSize, 0);
    std::array<Word, kSize> wanted{1};
    const Serial root = add(append(cells[0], cells[0], 1));
    for (std::size_t i = 1; i < kSize; ++i) {
      const std::size_t parent = (i - 1) / 2;
      add(append(cells[i], cells[parent], i), {root + parent});
      wanted[i] = wanted[parent] * 10 + i;
    }
    finish();
    ASSERT_TRUE(std::ranges::equal(wanted, std::span{cells}.first(kSize)));
  }

  void repeat_until_built(const std::function<void()>& run) {
    for (int round = 0; round < 100 && counters[Counter::graphs_built] == 0; ++round) run();
    ASSERT_EQ(counters[Counter::graphs_built], 1);
  }

  Counters counters;
  schedule::Ring ring;
  schedule::StreamSet streams{device.streams};
  schedule::Submitter submitter{device.context, ring, streams, counters};
  std::vector<Node*> batch;
  std::uint64_t ready_order = 0;
  bool adds_blocking_constructs = false;
};

TEST_F(Graphs, SmallCopiesOfAnySizeAndAlignmentJoinTheirKernelsGraph) {
  std::array<std::byte, 64> sent{};
  auto* const there = reinterpret_cast<std::byte*>(device.memory.allocate(64).address);
  for (std::size_t size = 1; size <= 40; ++size) {
    std::ranges::fill(sent, static_cast<std::byte>(size));
    const std::span part = std::span{sent}.first(size);
    const auto place = address_of(there[size % 9]);
    const auto up = transfer(Direction::to_device, Route::staged, part, place);
    const auto down = transfer(Direction::to_host, Route::staged, part, place);
    const Serial kernel = add(append(cells[0], cells[1], size), {add_copy(up, {}).serial});
    ring[kernel].kind = Node::Kind::kernel;
    add_copy(down, {kernel});
    finish();
    ASSERT_TRUE(std::ranges::equal(down->pinned(), part)) << size;
  }
  EXPECT_GT(counters[Counter::graph_copies], 40);
  EXPECT_EQ(counters[Counter::graph_copies], 2 * counters[Counter::graph_tasks]);
}

/// Chains of kernels that claim to wait for their predecessors by themselves.
class AwaitingGraphs : public Graphs {
 protected:
  /// Counts the runs with a wrong result. Every third kernel is an ordinary one.
  int wrong_runs_with(CUfunction function) {
    constexpr std::size_t kLength = 12;
    int wrong = 0;
    for (Word round = 1; round <= 60; ++round) {
      cells[0] = 0;
      Word wanted = 0;
      for (std::size_t i = 0; i < kLength; ++i) {
        auto launch = append(cells[0], cells[0], round + i);
        if (i % 3 != 2) launch.kernel = &awaiting, launch.launch.function = function;
        add_to_chain(launch);
        wanted = wanted * 10 + round + i;
      }
      finish();
      wrong += cells[0] != wanted ? 1 : 0;
    }
    EXPECT_GT(counters[Counter::patched_nodes], 30 * kLength);
    return wrong;
  }

  const schedule::Kernel awaiting{"awaiting", schedule::Kernel::Output::none, true};
};

TEST_F(AwaitingGraphs, KeepTheirOrderThroughPatches) {
  EXPECT_EQ(
      wrong_runs_with(emulator::register_twin("a", append_twin, {.awaits_predecessor = true})), 0);
}

TEST_F(AwaitingGraphs, HaveEdgesThatOrderNothingElse) {
  if (!device.context.has_programmatic_edges()) GTEST_SKIP() << "CUDA is older than 12.3";
  EXPECT_GT(wrong_runs_with(emulator::register_twin("b", append_twin)), 0);
}

/// Batches that end in a small copy back, as a reduction does.
class FlaggedGraphs : public Graphs {
 protected:
  /// Adds the copy of `result`, and returns its node.
  Node& add_copy_back(std::initializer_list<Serial> after, std::size_t words = 1) {
    const std::span host = std::as_bytes(std::span{cells}.first(words));
    return add_copy(transfer(Direction::to_host, Route::staged, host, result.address), after);
  }

  [[nodiscard]] schedule::KernelLaunch quiet(schedule::KernelLaunch launch) const {
    launch.kernel = &cannot_print;
    return launch;
  }

  Serial add_kernel(Word digit) {
    return add(quiet(append(word_at(result.address), cells[0], digit)));
  }

  /// Runs the batch that `fill` makes until it is a graph, and counts the runs with a flag.
  int flags_in(const std::function<Node&(Word)>& fill, std::span<Node* const> transfers = {}) {
    int flags = 0;
    for (Word round = 1; round <= 40; ++round) {
      const Node& last = fill(round);
      const schedule::TransferCommand copy = last.transfer;
      submitter.submit(std::exchange(batch, {}), transfers);
      if (last.kernel.launch.parameters.back() != 0) ++flags;
      finish();
      EXPECT_EQ(word_at(HostRange::of(copy->pinned()).begin), round);
    }
    EXPECT_GT(counters[Counter::graph_launches], 20);
    return flags;
  }

  const schedule::Kernel cannot_print{"quiet", schedule::Kernel::Output::none};
  const memory::Block result = device.memory.allocate(4 * kKiB);
};

TEST_F(FlaggedGraphs, AChainRaisesTheFlagWhenItsResultHasArrived) {
  const int flags =
      flags_in([&](Word digit) -> Node& { return add_copy_back({add_kernel(digit)}); });
  EXPECT_EQ(flags, counters[Counter::graph_launches]);
}

TEST_F(FlaggedGraphs, AChainThatCanPrintRaisesNone) {
  const auto printing = [&](Word digit) -> Node& {
    return add_copy_back({add(append(word_at(result.address), cells[0], digit))});
  };
  EXPECT_EQ(flags_in(printing), 0);
}

TEST_F(FlaggedGraphs, ACopyOfSeveralBlocksRaisesNone) {
  EXPECT_EQ(flags_in([&](Word digit) -> Node& { return add_copy_back({add_kernel(digit)}, 512); }),
            0);
}

TEST_F(FlaggedGraphs, ACopyThatMayEndBeforeOtherNodesRaisesNone) {
  const auto beside_another_kernel = [&](Word digit) -> Node& {
    const Serial first = add_kernel(digit);
    add(quiet(append(cells[1], cells[0], 1)));
    return add_copy_back({first});
  };
  EXPECT_EQ(flags_in(beside_another_kernel), 0);
}

TEST_F(FlaggedGraphs, NoneIsRaisedWhileAnEarlierCopyBackHasYetToLand) {
  Node earlier;
  earlier.transfer = transfer(Direction::to_host, Route::staged, cells[2], cells[3]);
  const std::array transfers{&earlier};
  EXPECT_EQ(
      flags_in([&](Word digit) -> Node& { return add_copy_back({add_kernel(digit)}); }, transfers),
      0);
}

// A graph that could not be launched after all leaves its flag in the copy's parameters.
TEST_F(FlaggedGraphs, APackedChainRaisesNoneEvenIfItWasGivenOne) {
  adds_blocking_constructs = true;
  const std::atomic<std::uint32_t> stale = 0;
  for (int round = 0; round < 2; ++round) {
    Serial last = add_kernel(1);
    while (batch.size() < 31) last = add(quiet(append(cells[1], cells[0], 1)), {last});
    driver::Launch& copy = add_copy_back({last}).kernel.launch;
    schedule::CopyKernels::set_flag(copy, &stale);
    submit();
    EXPECT_EQ(copy.parameters.back() == 0, counters[Counter::packed_tasks] != 0);
    finish();
  }
  EXPECT_EQ(counters[Counter::packed_tasks], 31);
  EXPECT_EQ(stale, 0);
}

TEST_F(Graphs, ARecurringBatchIsBuiltOnceAndReplayed) {
  run_chain(6, 1);
  EXPECT_EQ(counters[Counter::graphs_built], 0);
  repeat_until_built([this] { run_chain(6, 1); });
  spy.launches = 0;
  for (int round = 0; round < 10; ++round) run_chain(6, 1);
  EXPECT_EQ(spy.launches, 10);
  EXPECT_EQ(counters[Counter::graphs_built], 1);
  EXPECT_EQ(counters[Counter::graph_tasks], 11 * 6);
  EXPECT_EQ(counters[Counter::patched_nodes], 0);
}

TEST_F(Graphs, OnlyNodesWhoseArgumentsChangedArePatched) {
  repeat_until_built([this] { run_chain(6, 1); });
  for (const Word digit : {2U, 2U, 3U, 1U}) run_chain(6, digit);
  EXPECT_EQ(counters[Counter::graphs_built], 1);
  EXPECT_EQ(counters[Counter::patched_nodes], 3);
}

TEST_F(Graphs, GeometryIsPatched) {
  const auto count_threads = [this](driver::Geometry geometry) {
    cells[0] = 0;
    auto launch = launch_of(kernels.count, {address_of(cells[0]), 0, 0});
    launch.launch.geometry = geometry;
    add(launch);
    finish();
    return cells[0];
  };
  repeat_until_built([&] { count_threads({1, 1}); });
  EXPECT_EQ(count_threads({3, 1}), 3);
  EXPECT_EQ(count_threads({3, 32}), 96);
  EXPECT_EQ(counters[Counter::patched_nodes], 2);
}

TEST_F(Graphs, ArgumentsThatTakeTurnsGetAGraphEach) {
  const auto run = [this](Word digit) {
    for (int i = 0; i < 128; ++i) add_to_chain(append(cells[0], cells[1], digit));
    finish();
    EXPECT_EQ(cells[0], digit);
  };
  for (Word round = 0; round < 12; ++round) run(round % 3);
  const auto patched = counters[Counter::patched_nodes];
  for (Word round = 0; round < 6; ++round) run(round % 3);
  EXPECT_EQ(counters[Counter::patched_nodes], patched);
  run(7);
}

TEST_F(Graphs, WideGraphsStartInOrderUnlessThatWouldDelayABranch) {
  if (!device.context.has_programmatic_edges()) GTEST_SKIP() << "this toolkit has no start edges";
  take_micros(5);
  // Sixteen chains of four, step by step or chain by chain.
  const auto run = [this](bool by_steps) {
    std::fill_n(cells.begin(), 16, 0);
    std::array<Serial, 16> last{};
    for (std::size_t i = 0; i < 64; ++i) {
      const std::size_t chain = by_steps ? i % 16 : i / 4, step = by_steps ? i / 16 : i % 4;
      const auto launch = append(cells[chain], cells[chain], step + 1);
      last[chain] = step == 0 ? add(launch) : add(launch, {last[chain]});
    }
    finish();
    EXPECT_EQ(std::count(cells.begin(), cells.begin() + 16, 1234), 16);
  };
  for (int round = 0; round < 10; ++round) run(false);
  EXPECT_EQ(counters[Counter::graphs_built], 1);
  EXPECT_EQ(spy.start_edges, 0);
  for (int round = 0; round < 10; ++round) run(true);
  EXPECT_EQ(spy.start_edges, 63);
}

TEST_F(Graphs, AWideGraphGetsOneRowIfItIsShallowAndFourIfItIsDeep) {
  // Sixteen chains, step by step.
  const auto rows_of = [this](std::size_t depth, float micros) {
    take_micros(micros);
    for (std::size_t i = 0; i < 16 * depth; ++i) {
      const auto launch = append(cells[i % 16], cells[i % 16], 0);
      i < 16 ? add(launch) : add(launch, {ring.end() - 16});
    }
    schedule::Shape shape;
    shape.describe(batch, ring);
    EXPECT_TRUE(shape.start_in_order());
    finish();
    return shape.topology().rows;
  };
  EXPECT_EQ(rows_of(4, 1), 1);
  EXPECT_EQ(rows_of(8, 1), 4);
  EXPECT_EQ(rows_of(4, 10), 1);
  EXPECT_EQ(rows_of(8, 10), 4);
}

TEST_F(Graphs, RowsAddAnEdgeToEachKernelButTheirFirstAndKeepTheRealOnes) {
  if (!device.context.has_programmatic_edges()) GTEST_SKIP() << "this toolkit has no start edges";
  take_micros(1);
  // Fifteen chains of eight kernels, step by step. So no chain lies within one row.
  for (int round = 0; round < 10; ++round) {
    std::fill_n(cells.begin(), 15, 0);
    for (std::size_t i = 0; i < 120; ++i) {
      const auto launch = append(cells[i % 15], cells[i % 15], (i / 15) + 1);
      i < 15 ? add(launch) : add(launch, {ring.end() - 15});
    }
    finish();
    EXPECT_EQ(std::count(cells.begin(), cells.begin() + 15, 12345678), 15);
  }
  EXPECT_EQ(counters[Counter::graphs_built], 1);
  EXPECT_EQ(spy.start_edges, 120 - 4);
}

TEST_F(Graphs, AGraphKeepsTheEdgesOfItsBatch) {
  for (int round = 0; round < 20; ++round) run_tree();
  EXPECT_GT(counters[Counter::graph_tasks], 0);
}

TEST_F(Graphs, BriefKernelsThatNeverRecurArePackedIntoOneChain) {
  for (std::size_t round = 0; round < 16; ++round) {
    // The bits of the round choose the functions, so each batch has a topology of its own.
    std::fill_n(cells.begin(), 8, 0);
    for (std::size_t i = 0; i < 8; ++i) {
      CUfunction function = (round >> i) % 2 != 0 ? kernels.count : kernels.append;
      add(launch_of(function, {address_of(cells[i]), address_of(cells[i]), 7}));
    }
    finish();
    for (std::size_t i = 0; i < 8; ++i) EXPECT_EQ(cells[i], (round >> i) % 2 != 0 ? 1 : 7);
  }
  EXPECT_EQ(counters[Counter::graphs_built], 1);
  EXPECT_GE(counters[Counter::packed_tasks], 8 * 8);
}

TEST_F(Graphs, PackingKeepsTheEdgesBetweenPacks) {
  for (std::size_t length = 20; length < 60; ++length) run_chain(length, 2);
  EXPECT_GT(counters[Counter::packed_tasks], counters[Counter::direct_launches]);
}

TEST_F(Graphs, ALongRunOfBlockingConstructsIsPackedUntilAGraphOfItsOwnPays) {
  adds_blocking_constructs = true;
  // Tasks of this length are not packed.
  take_micros(20);
  for (Word round = 1; round < 16; ++round) run_chain(32, round);
  EXPECT_EQ(counters[Counter::graph_tasks], 0);
  EXPECT_EQ(counters[Counter::packed_tasks], 14 * 32);
  run_chain(32, 16);
  EXPECT_EQ(counters[Counter::graph_tasks], 32);
}

TEST_F(Graphs, ThePacksOfAShortLoopHoldWholeRounds) {
  adds_blocking_constructs = true;
  constexpr std::size_t kPack = 126, kPacks = 4;
  // Each round counts twice, and leaves a 7 in the third cell.
  const std::array round{launch_of(kernels.count, {address_of(cells[0]), address_of(cells[0]), 7}),
                         launch_of(kernels.count, {address_of(cells[1]), address_of(cells[1]), 7}),
                         append(cells[2], cells[3], 7)};
  for (std::size_t i = 0; i < kPack * kPacks; ++i) add_to_chain(round.at(i % 3));
  finish();
  EXPECT_EQ(cells[1], kPack * kPacks / 3);
  EXPECT_EQ(cells[2], 7);
  EXPECT_EQ(counters[Counter::packed_tasks], kPack * (kPacks - 1));
  EXPECT_EQ(counters[Counter::patched_nodes], 0);
}

TEST_F(Graphs, AShortRunOfBlockingConstructsAndARunOfTasksGetTheirGraphsAtOnce) {
  for (const std::size_t length : {31U, 32U}) {
    adds_blocking_constructs = length == 31;
    const auto before = counters[Counter::graph_tasks];
    for (const Word digit : {1U, 2U}) run_chain(length, digit);
    EXPECT_EQ(counters[Counter::graph_tasks] - before, length);
  }
}

TEST_F(Graphs, LongKernelsAreLaunchedOneByOneOnSeveralStreams) {
  take_micros(1e7);
  Word& gate = closed_gate();
  add(wait_at(gate));
  submit();
  for (std::size_t i = 0; i < 3; ++i) add(append(cells[i], cells[i], 1), {0});
  submit();
  EXPECT_EQ(spy.launched().streams.size(), 3);
  open(gate);
  finish();
  const auto in_graphs = counters[Counter::graph_tasks];
  for (int round = 0; round < 5; ++round) run_tree();
  EXPECT_EQ(counters[Counter::graph_tasks], in_graphs);
  EXPECT_EQ(counters[Counter::packed_tasks], 0);
}

TEST_F(Graphs, KernelsThatHaveGrownLongLeaveTheirGraph) {
  const auto run = [this] {
    add(append(cells[0], cells[0], 0));
    add(launch_of(kernels.count, {address_of(cells[1]), 0, 0}));
    finish();
  };
  repeat_until_built(run);
  spy.elapsed_milliseconds = 1e4;
  for (int round = 0; round < 20; ++round) run();
  const auto in_graphs = counters[Counter::graph_tasks];
  run();
  EXPECT_EQ(counters[Counter::graph_tasks], in_graphs);
}

TEST_F(Graphs, TheCacheIsBoundedAndKeepsWhatIsInUse) {
  constexpr std::size_t kLength = 256;
  constexpr std::size_t kFit = schedule::GraphCache::kMostNodes / kLength;
  for (std::size_t i = 0; i < kLength; ++i) add(append(cells[0], cells[0], 0));
  schedule::GraphCache cache{device.context, counters};
  const schedule::TrackedStream& stream = streams.choose({}, {});
  const auto prepare = [&](std::uint64_t hash) {
    auto topology = schedule::Topology::chain(kLength);
    topology.hash = hash;
    EXPECT_NE(cache.prepare(topology, batch, stream), nullptr);
  };
  for (std::uint64_t hash = 1; hash < kFit + 3; ++hash) {
    prepare(0);
    prepare(hash);
  }
  EXPECT_EQ(spy.executables, kFit);
  EXPECT_EQ(counters[Counter::graphs_built], kFit + 3);
  EXPECT_EQ(counters[Counter::graphs_evicted], 3);
  prepare(1);
  EXPECT_EQ(counters[Counter::graphs_built], kFit + 4);
}

TEST_F(Graphs, TopologiesWithOneHashAreToldApart) {
  add(append(cells[0], cells[0], 1));
  add(append(cells[0], cells[0], 2));
  const auto chain = schedule::Topology::chain(2);
  auto side_by_side = chain;
  side_by_side.offsets = {0, 0, 0};
  side_by_side.edges.clear();
  schedule::GraphCache cache{device.context, counters};
  for (const auto& topology : {side_by_side, chain}) {
    EXPECT_NE(cache.prepare(topology, batch, streams.choose({}, {})), nullptr);
  }
  EXPECT_EQ(counters[Counter::graphs_built], 2);
}

TEST_F(Graphs, MayMoveToAnotherLane) {
  repeat_until_built([this] { run_chain(16, 1); });
  for (int i = 0; i < 16; ++i) add(append(cells[0], cells[0], 0));
  auto topology = schedule::Topology::chain(16);
  schedule::GraphCache other{device.context, counters};
  EXPECT_FALSE(other.take_over(submitter.graphs(), topology));

  ASSERT_NE(other.prepare(topology, batch, streams.choose({}, {})), nullptr);
  EXPECT_TRUE(submitter.graphs().take_over(other, topology));
  EXPECT_FALSE(other.has_graph(topology));
  EXPECT_NE(submitter.graphs().prepare(topology, batch, streams.choose({}, {})), nullptr);
  EXPECT_EQ(spy.executables, 2);
}

TEST_F(Graphs, ForgettingDestroysThem) {
  repeat_until_built([this] { run_chain(6, 1); });
  submitter.graphs().clear();
  EXPECT_EQ(spy.executables, 0);
  run_chain(6, 1);
}

class GraphsInOrder : public Graphs {
 protected:
  GraphsInOrder() : Graphs{std::nullopt} {}

  void SetUp() override {
    repeat_until_built([this] {
      count_to_four(0, {});
      finish();
    });
  }

  /// Submits a chain that leaves 1234 in a cell.
  void count_to_four(std::size_t cell, std::initializer_list<Serial> after) {
    add(append(cells[cell], cells[cell], 1), after);
    for (const Word digit : {2U, 3U, 4U}) add_to_chain(append(cells[cell], cells[cell], digit));
    submit();
  }
};

TEST_F(GraphsInOrder, ABusyGraphWaitsForItsPredecessorAndHoldsUpNoLikeBatch) {
  Word& gate = closed_gate();
  const Serial busy = add(wait_at(gate));
  submit();
  count_to_four(1, {busy});
  // This one finds the gate's stream taken, and needs a wait.
  count_to_four(2, {busy});
  count_to_four(3, {});
  wait_until([&] { return peek(cells[3]) == 1234; });
  EXPECT_EQ(counters[Counter::graph_tasks], 16);
  EXPECT_EQ(peek(cells[1]) + peek(cells[2]), 0);
  open(gate);
  finish();
  EXPECT_EQ(cells[1] + cells[2], 2 * 1234);
}

TEST_F(GraphsInOrder, RetiringAGraphSkipsNoCommandBetweenItsNodes) {
  const Serial first = add(append(cells[1], cells[1], 1));
  const Serial held = ring.push().serial;
  Serial last = first;
  for (Word digit = 2; digit <= 4; ++digit) last = add(append(cells[1], cells[1], digit), {last});
  submit();
  ASSERT_EQ(counters[Counter::graph_tasks], 8);
  wait_until([&] {
    retire();
    return ring.unfinished(last) == nullptr;
  });
  EXPECT_EQ(ring.begin(), held);
}

class BrokenGraphs : public Graphs, public testing::WithParamInterface<void (Spy::*)(CUresult)> {};

TEST_P(BrokenGraphs, KernelsGoOneByOneAndRunOnce) {
  std::invoke(GetParam(), spy, CUDA_ERROR_UNKNOWN);
  for (Word digit = 1; digit <= 20; ++digit) {
    add(launch_of(kernels.count, {address_of(cells[100]), digit, 0}));
    run_chain(5, digit);
  }
  EXPECT_EQ(cells[100], 20);
  EXPECT_GT(counters[Counter::graph_failures], 0);
}

INSTANTIATE_TEST_SUITE_P(EachCall, BrokenGraphs,
                         testing::Values(&Spy::break_entry<&driver::Table::graph_create>,
                                         &Spy::break_entry<&driver::Table::graph_add_kernel_node>,
                                         &Spy::break_entry<&driver::Table::graph_instantiate>,
                                         &Spy::break_entry<&driver::Table::graph_exec_set_kernel>,
                                         &Spy::break_entry<&driver::Table::graph_launch>));

}  // namespace
}  // namespace funnel::test
