// Launches of handwritten kernels.
#include "order/launches.hpp"

#include <gmock/gmock.h>

#include "openmp_test.hpp"

namespace funnel::test {
namespace {

using order::Interop;

/// (word, digit): as kAppend.
void append_twin(const funnel::Grid& /*grid*/, std::span<const std::byte> parameters) {
  std::array<Word, 2> slots{};
  std::memcpy(slots.data(), parameters.data(), sizeof slots);
  dawdle();
  word_at(slots[0]) = (10 * word_at(slots[0])) + slots[1];
}

const KernelCode kHandwrittenAppend{"append", nullptr, append_twin};

/// A request to append a digit to the first word of some mapped memory.
struct AppendRequest : LaunchRequest {
  AppendRequest(Memory memory, Word digit)
      : LaunchRequest{&kHandwrittenAppend, {}, {}, {&operand, 1}},
        slots{memory.begin, digit},
        operand{memory.data(), memory.size, Operand::Depend::out, 0} {
    parameters = std::as_bytes(std::span{slots});
  }
  AppendRequest(const AppendRequest&) = delete;
  AppendRequest& operator=(const AppendRequest&) = delete;

  std::array<Word, 2> slots;
  Operand operand;
};

class Launches : public OpenMpTest {
 protected:
  Launches() { omp::enter_data({map::to(x)}).run(); }

  void launch(const LaunchRequest& request) { launch(request, lane); }
  void launch(const LaunchRequest& request, Interop& on) {
    order::submit_launch(process.threads->current(), on, request);
  }

  void expect_refusal(const LaunchRequest& request, const char* text) {
    EXPECT_THAT([&] { order::launch_and_wait(process.threads->current(), lane, request); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(text)));
  }

  schedule::Device& device = process.platform->target(0)->device;
  Interop lane{device, 0, Interop::Owner::lane};
};

TEST_F(Launches, TakeTheirPlaceAmongTargetTasks) {
  append_task(x, 1, &latch);
  launch(AppendRequest{x, 2});
  launch(AppendRequest{x, 3});
  append_task(x, 4);
  latch.open();
  EXPECT_EQ(on_device(x), 1234);
  EXPECT_EQ(count(Counter::handwritten_launches), 2);
  EXPECT_EQ(count(Counter::slow_path_tasks), 0);
}

TEST_F(Launches, FollowTheirDataWhenItIsMappedAgain) {
  launch(AppendRequest{x, 1});
  omp::exit_data({map::from(x)}).run({inout(x)});
  // This takes the block that x had.
  omp::enter_data({map::to(y), map::to(x)}).run();
  launch(AppendRequest{x, 2});
  EXPECT_EQ(on_device(x), 12);
  EXPECT_EQ(on_device(y), 0);
}

TEST_F(Launches, TakeTheSlowPathBehindAHostTask) {
  omp::parallel_master(2, [&] {
    const llvm::EventHandle event = omp::detached_task({inout(x)});
    launch(AppendRequest{x, 2});
    append(map::alloc(x), 1).run();
    omp::fulfill(event);
  });
  EXPECT_EQ(on_device(x), 12);
  EXPECT_EQ(count(Counter::slow_host_predecessor), 1);
}

TEST_F(Launches, OnAnObjectOfTheProgramsKeepTheOrderOfItsStream) {
  Interop own{device, 0, Interop::Owner::program};
  process.pump.drain();
  Word& there = word_at(device_address(x));
  const driver::Context::Current current{device.context};
  device.context.call([&] { latch.wait(), there = 1; }, own.stream()->handle());
  launch(AppendRequest{x, 2}, own);
  device.context.call([&] { there = (10 * there) + 3; }, own.stream()->handle());
  dawdle();
  latch.open();
  device.context.synchronize(own.stream()->handle());
  EXPECT_EQ(there, 123);
}

TEST_F(Launches, AreHostTasksThatWaitWhileFunnelIsOff) {
  process.set_on(false);
  omp::parallel_master(2, [&] {
    order::submit_waiting_launch(*process.threads, lane, AppendRequest{x, 1});
    order::submit_waiting_launch(*process.threads, lane, AppendRequest{x, 2});
    order::launch_and_wait(process.threads->current(), lane, AppendRequest{x, 3});
  });
  EXPECT_EQ(on_device(x), 123);
  EXPECT_EQ(count(Counter::tasks), 0);
}

TEST_F(Launches, RunTheirTwinOnTheHostsDataWithoutADevice) {
  omp::parallel_master(2, [&] {
    append_task(y, 1);
    order::submit_twin(AppendRequest{y, 2}, true);
    append_task(y, 3);
  });
  EXPECT_EQ(y, 123);
}

TEST_F(Launches, DoNothingWithAnEmptyGrid) {
  AppendRequest request{x, 1};
  request.grid.blocks = 0;
  launch(request);
  order::submit_twin(request, true);
  EXPECT_EQ(on_device(x), 0);
  EXPECT_EQ(x, 0);
}

TEST_F(Launches, AreRefusedWithDataThatIsNotMappedWhole) {
  const std::array<Word, 2> pair{};
  expect_refusal(AppendRequest{pair, 1}, "which are not mapped on device 0; map all of them");
  omp::enter_data({map::to(pair[0])}).run();
  expect_refusal(AppendRequest{pair, 1}, "only partly mapped");
}

TEST_F(Launches, AreRefusedWithAGridThatTheDeviceCannotRun) {
  AppendRequest request{x, 1};
  request.grid = {1, {32, 33}};
  expect_refusal(request, "cannot have blocks of 32 x 33 x 1 threads");
  request.grid = {{1, 65536}, 1};
  expect_refusal(request, "cannot have 1 x 65536 x 1 blocks");
  request.grid = {1, 1, kMiB};
  expect_refusal(request, "dynamic shared memory on this device, not 1048576");
}

}  // namespace
}  // namespace funnel::test
