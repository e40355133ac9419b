// Interop constructs, by which a stream of the program's joins the task graph.
#include "order/interop.hpp"

#include "openmp_test.hpp"

namespace funnel::test {
namespace {

class Interops : public OpenMpTest {
 protected:
  static constexpr bool kNowait = true;

  Interops() {
    depend::List none;
    order::init_interop(construct(none, kNowait), object, 0);
    restart_counts();
  }

  void TearDown() override {
    depend::List none;
    order::destroy_interop(construct(none, false), object);
  }

  [[nodiscard]] order::InteropConstruct construct(depend::List& dependences, bool nowait) {
    return {&*process.threads, omp::creation(dependences), nowait};
  }

  void use(depend::List dependences, bool nowait = false) {
    order::use_interop(construct(dependences, nowait), object);
  }

  /// Queues work on the object's stream that appends a digit to a word.
  void append_on_stream(Word& word, Word digit, Latch* held_by = nullptr) const {
    const schedule::ForeignStream& stream = *order::Interop::from(object)->stream();
    const driver::Context::Current current{stream.context()};
    const auto work = [&word, digit, held_by] {
      held_by != nullptr ? held_by->wait() : dawdle();
      word = (10 * word) + digit;
    };
    stream.context().call(work, stream.handle());
  }

  omp_interop_t object = omp_interop_none;
};

TEST_F(Interops, ABlockingUseWaitsForItsPredecessorsAndForTheStream) {
  append_task(x, 1);
  use({in(x)});
  EXPECT_EQ(x, 1);
  append_on_stream(x, 2);
  use({});
  EXPECT_EQ(x, 12);
  EXPECT_EQ(count(Counter::blocking_interops), 2);
}

TEST_F(Interops, WithNowaitTheDeviceKeepsKernelsAndTheStreamInOrder) {
  omp::enter_data({map::to(x)}).run();
  process.pump.drain();
  Word& there = word_at(device_address(x));
  append_task(x, 1, &latch);
  use({inout(x)}, kNowait);
  append_on_stream(there, 2);
  use({inout(x)}, kNowait);
  append_task(x, 3);
  finish_tasks();
  EXPECT_EQ(there, 123);
  EXPECT_EQ(count(Counter::interop_constructs), 2);
  EXPECT_EQ(count(Counter::interop_waits), 0);
  EXPECT_EQ(count(Counter::interop_bars), 0);
}

TEST_F(Interops, AnUploadSeesWhatTheStreamWritesToHostMemory) {
  append_on_stream(x, 1, &latch);
  use({inout(x)}, kNowait);
  append_task(x, 2);
  finish_tasks();
  EXPECT_EQ(x, 12);
}

TEST_F(Interops, TheThreadWaitsForAHostPredecessorThatCannotBeWaitingForIt) {
  with_other_thread_at(latch, [&] {
    omp::task({inout(x)}, [&] { x = 1; });
    use({inout(x)}, kNowait);
    append_on_stream(x, 2);
    use({});
    latch.open();
  });
  EXPECT_EQ(x, 12);
  EXPECT_EQ(count(Counter::interop_waits), 1);
  EXPECT_EQ(count(Counter::interop_bars), 0);
}

TEST_F(Interops, TheStreamIsBarredBehindADetachedTask) {
  omp::parallel_master(2, [&] {
    const llvm::EventHandle event = omp::detached_task({inout(x)});
    use({inout(x)}, kNowait);
    append_on_stream(x, 2);
    use({inout(x)}, kNowait);
    append_task(x, 3);
    dawdle();
    dawdle();
    x = 1;
    omp::fulfill(event);
    use({});
  });
  EXPECT_EQ(x, 123);
  EXPECT_EQ(count(Counter::interop_bars), 2);
}

TEST_F(Interops, TheHostHasNoObjectButItsConstructsStillOrderTasks) {
  omp_interop_t on_host = this;
  depend::List link{in(x), inout(z)};
  append_task(x, 1);
  order::init_interop(construct(link, kNowait), on_host, libomptarget.device_count());
  EXPECT_EQ(on_host, nullptr);
  depend::List after_link{in(z)};
  order::destroy_interop(construct(after_link, false), on_host);
  EXPECT_EQ(x, 1);
}

}  // namespace
}  // namespace funnel::test
