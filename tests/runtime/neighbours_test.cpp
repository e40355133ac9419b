// Funnel shares the device's memory, streams and printf buffer with other CUDA code.
#include <gmock/gmock.h>

#include "openmp_test.hpp"

namespace funnel::test {
namespace {

using Gibibyte = std::array<std::byte, 1024 * kMiB>;
/// Larger than the blocks that stock keeps.
using Pages = std::array<Word, 4096>;

/// (word): adds 1, with stacks that take half a GiB of the device.
const Region kDeepStack{[](Arguments arguments) { ++*arguments.pointer(0); },
                        {.resources = {.frame_bytes = 64 * kKiB}}};

/// (lines): prints that many.
const Region kPrintLines{[](Arguments arguments) {
                           for (Word line = 0; line < arguments.value(0); ++line) {
                             emulator::print("line\n");
                           }
                         },
                         {.prints = true}};

/// (latch, opens): opens the latch or waits at it, in a kernel that could print.
const Region kMeetAndPrint{[](Arguments arguments) {
                             Latch& latch = *arguments.pointer<Latch>(0);
                             arguments.value(1) != 0 ? latch.open() : latch.wait();
                           },
                           {.prints = true}};

class Neighbours : public OpenMpTest {
 protected:
  Neighbours() : OpenMpTest{{.memory = 8192 * kMiB}} {}

  /// Tells the pool, and the rules of early return. In a real process both find it out themselves.
  void bring_other_cuda() {
    process.platform->has_other_cuda = [] { return true; };
    process.threads->early_return.note_foreign_memory();
  }

  /// Other code takes all of the device's free memory but this much.
  void leave_free(std::size_t bytes) {
    ASSERT_TRUE(context.allocate(context.free_memory() - bytes));
  }

  /// A library's kernel copies a word of device memory to `y`, once the latch is open.
  void read_on_foreign_stream(CUdeviceptr address) {
    EXPECT_EQ(count(Counter::early_returns), 0) << "the word may not have been uploaded yet";
    context.call([this, address] { latch.wait(), y = word_at(address); }, foreign.get());
  }

  /// Two tasks that map the array and free it again. The first has commands if `works`.
  void map_and_unmap_by_tasks(bool works) {
    omp::enter_data({map::alloc(*large)}).nowait({depend::inout(x)});
    if (works) append_task(x, 1);
    omp::exit_data({map::alloc(*large)}).nowait({depend::inout(x)});
  }

  /// Any thread may ask.
  [[nodiscard]] bool has_memory_back() const {
    const driver::Context::Current on_this_thread{context};
    return context.free_memory() > context.total_memory() - (sizeof(Gibibyte) / 2);
  }

  const driver::Context& context = process.platform->target(0)->device.context;
  const driver::Context::Current current{context};
  const driver::Stream foreign = context.create_stream();
  /// Its pages are never touched.
  const std::unique_ptr<Gibibyte> large = std::make_unique_for_overwrite<Gibibyte>();
};

TEST_F(Neighbours, AnUnmappingWaitsForALibrarysKernelWhereStockWould) {
  bring_other_cuda();
  const auto pages = std::make_unique<Pages>(Pages{7});
  omp::enter_data({map::to(*pages)}).run();
  read_on_foreign_stream(device_address(pages->front()));
  const std::jthread opener = open_latch_soon();
  omp::exit_data({map::alloc(*pages)}).run();
  EXPECT_EQ(y, 7);
}

TEST_F(Neighbours, SoDoesTheWaitForATaskThatUnmaps) {
  bring_other_cuda();
  const auto pages = std::make_unique<Pages>(Pages{7});
  omp::enter_data({map::to(*pages)}).run();
  read_on_foreign_stream(device_address(pages->front()));
  omp::exit_data({map::alloc(*pages)}).nowait();
  const auto other = std::make_unique<Pages>(Pages{2});
  append(map::tofrom(*other), 1).nowait();
  const std::jthread opener = open_latch_soon();
  omp::taskwait();
  EXPECT_EQ(y, 7);
}

TEST_F(Neighbours, ASmallBlockIsNeitherWaitedForNorReused) {
  bring_other_cuda();
  x = 7;
  omp::enter_data({map::to(x)}).run();
  read_on_foreign_stream(device_address(x));
  omp::exit_data({map::alloc(x)}).run();
  for (int round = 0; round < 3; ++round) append(map::tofrom(z), 1).run();
  latch.open();
  context.synchronize(foreign.get());
  EXPECT_EQ(y, 7);
}

TEST_F(Neighbours, FreedMemoryIsBackAfterABlockingConstruct) {
  omp::enter_data({map::alloc(*large)}).run();
  append(map::to(x), 1).run();
  EXPECT_FALSE(has_memory_back());
  omp::exit_data({map::alloc(*large)}).run();
  EXPECT_TRUE(has_memory_back());
}

// Beside other CUDA code the pump frees nothing, so only the wait can have done it.
TEST_F(Neighbours, FreedMemoryIsBackAfterAnyKindOfWait) {
  bring_other_cuda();
  for (const bool works : {true, false}) {
    const auto tasks = [&] { map_and_unmap_by_tasks(works); };
    const std::map<std::string, omp::Body> waits{
        {"taskwait", [&] { tasks(), omp::taskwait(); }},
        {"taskwait depend", [&] { tasks(), omp::taskwait({depend::in(x)}); }},
        {"taskgroup", [&] { omp::taskgroup(tasks); }},
        {"barrier alone", [&] { tasks(), omp::barrier(); }},
        {"serial region", [&] { omp::parallel(1, tasks); }},
        {"team", [&] { omp::parallel_master(2, tasks); }}};
    for (const auto& [name, wait] : waits) {
      wait();
      EXPECT_TRUE(has_memory_back()) << name << (works ? "" : " without commands");
    }
  }
}

TEST_F(Neighbours, FreedMemoryIsBackWhenAHostTaskThatDependsOnItStarts) {
  bring_other_cuda();
  omp::parallel_master(2, [this] {
    omp::enter_data({map::alloc(*large)}).nowait({depend::inout(x)});
    append_task(x, 1, &latch);
    omp::exit_data({map::alloc(*large)}).nowait({depend::inout(x)});
    omp::task({depend::in(x)}, [this] { y = has_memory_back() ? 1 : 2; });
    finish_tasks();
  });
  EXPECT_EQ(y, 1);
}

TEST_F(Neighbours, MemoryThatWasReusedGoesBackWithoutAnyFurtherCall) {
  const auto array = std::make_unique_for_overwrite<std::array<std::byte, 600 * kMiB>>();
  for (int round = 0; round < 3; ++round) {
    omp::enter_data({map::alloc(*array)}).run();
    omp::exit_data({map::alloc(*array)}).run();
  }
  const std::jthread watcher{[this](const std::stop_token& stop) {
    wait_until([&] { return has_memory_back() || stop.stop_requested(); });
    latch.open();
  }};
  latch.wait();
}

TEST_F(Neighbours, ALaunchThatNeedsStacksGetsTheMemoryThatATaskHasFreed) {
  omp::enter_data({map::alloc(*large), map::to(y)}).run();
  leave_free(100 * kMiB);
  append_task(x, 1);
  omp::exit_data({map::alloc(*large)}).nowait({depend::inout(x)});
  append_task(x, 2);
  omp::target(kDeepStack, {map::alloc(y)}).nowait({depend::inout(x)});
  append_task(x, 3);
  omp::taskwait();
  EXPECT_EQ(x, 123);
  EXPECT_EQ(on_device(y), 1);
}

TEST_F(Neighbours, ALaunchGetsThatMemoryBehindALongCopyToo) {
  const auto copied = std::make_unique<std::array<std::byte, 64 * kMiB>>();
  omp::enter_data({map::alloc(*large), map::alloc(*copied), map::to(y)}).run();
  append_task(x, 1);
  omp::taskwait();
  leave_free(100 * kMiB);
  omp::update({map::to(*copied)}).nowait();
  omp::exit_data({map::alloc(*large)}).nowait({depend::inout(x)});
  omp::target(kDeepStack, {map::alloc(y)}).nowait({depend::inout(x)});
  omp::taskwait();
  EXPECT_EQ(on_device(y), 1);
}

TEST_F(Neighbours, AFullDeviceUsesTheStreamsThatExist) {
  std::array<Word, 40> words{};
  omp::enter_data({map::to(words)}).run();
  std::vector<driver::Stream> streams;
  leave_free(0);
  while (auto stream = context.try_create_stream()) streams.push_back(std::move(stream));
  // The second thread's lane has no stream yet.
  omp::parallel(2, [&] {
    const auto thread = static_cast<std::size_t>(fake::libomp::thread_number());
    for (Word& word : std::span{words}.subspan(20 * thread, 20)) {
      append(map::alloc(word), 5).nowait({depend::inout(word)});
    }
  });
  omp::exit_data({map::from(words)}).run();
  EXPECT_THAT(words, testing::Each(5));
}

/// Counts the lines that the device prints during `action`.
std::ptrdiff_t lines_printed_in(const omp::Body& action) {
  testing::internal::CaptureStdout();
  action();
  omp::taskwait();
  return std::ranges::count(testing::internal::GetCapturedStdout(), '\n');
}

constexpr Word kLinesInBuffer = kMiB / emulator::kSmallestPrintfRecord;

TEST_F(Neighbours, AChainOfKernelsThatEachFillThePrintfBufferLosesNoLine) {
  const auto print = [this] {
    for (int step = 0; step < 6; ++step) {
      omp::target(kPrintLines, {map::value(kLinesInBuffer)}).nowait({depend::inout(x)});
      if (step % 2 == 0) append_task(x, 0);
    }
  };
  EXPECT_EQ(lines_printed_in(print), 6 * kLinesInBuffer);
}

TEST_F(Neighbours, NorDoIndependentKernelsThatStockCouldRunSideBySide) {
  const auto print = [] {
    for (int step = 0; step < 64; ++step) {
      omp::target(kPrintLines, {map::value(kLinesInBuffer / 8)}).nowait();
    }
  };
  EXPECT_EQ(lines_printed_in(print), 8 * kLinesInBuffer);
}

TEST_F(Neighbours, KernelsThatCanPrintStillOverlap) {
  const auto meet = [](Latch& at, Word opens) {
    omp::target(kMeetAndPrint, {map::value(host_address(&at)), map::value(opens)}).nowait();
  };
  meet(latch, 0);
  process.threads->current().flush();
  meet(latch, 1);
  omp::taskwait();
  EXPECT_TRUE(latch.is_open());
}

}  // namespace
}  // namespace funnel::test
