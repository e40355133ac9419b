// The program captures a stream of its own, in CUDA's global mode, while Funnel works.
#include "openmp_test.hpp"
#include "order/interop.hpp"

namespace funnel::test {
namespace {

class BesideACapture : public OpenMpTest {
 protected:
  void SetUp() override { emulator::begin_capture(); }

  void TearDown() override {
    EXPECT_EQ(emulator::end_capture(), CUDA_SUCCESS);
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    EXPECT_EQ(process.platform->driver().exchange_capture_mode(&mode), CUDA_SUCCESS);
    EXPECT_EQ(mode, CU_STREAM_CAPTURE_MODE_GLOBAL) << "the thread has its own mode back";
  }

  const driver::Context& context = process.platform->target(0)->device.context;
};

TEST_F(BesideACapture, TasksRunAndCopyBack) {
  append_task(x, 1);
  append_task(x, 2);
  omp::taskwait();
  append(map::tofrom(x), 3).run();
  EXPECT_EQ(x, 123);
}

TEST_F(BesideACapture, ThePumpLandsWhatNobodyWaitsFor) {
  const capture::Platform& platform = *process.platform;
  append_task(x, 1);
  const Fence queued = platform.pump().fence();
  platform.pump().for_each_lane(&schedule::Lane::demand_drain);
  wait_until([&] { return queued.passed(); });
  EXPECT_EQ(x, 1);
}

TEST_F(BesideACapture, TheCopierMovesLargeArrays) {
  using Large = std::array<Word, 4 * kMiB / sizeof(Word)>;
  const auto words = std::make_unique<Large>();
  append(map::tofrom(*words), 7).nowait();
  omp::taskwait();
  EXPECT_EQ(words->front(), 7);
  EXPECT_EQ(count(Counter::bulk_copies), 2);
}

TEST_F(BesideACapture, AnInteropConstructWaitsForItsStream) {
  depend::List none;
  const order::InteropConstruct construct{&*process.threads, omp::creation(none), false};
  omp_interop_t object = omp_interop_none;
  order::init_interop(construct, object, 0);
  CUstream stream = order::Interop::from(object)->stream()->handle();
  context.call([this] { dawdle(), x = 1; }, stream);
  order::use_interop(construct, object);
  EXPECT_EQ(x, 1);
  context.synchronize(stream);
  order::destroy_interop(construct, object);
}

TEST_F(BesideACapture, OwnersGiveTheirResourcesBackOutsideAnyScope) {
  std::optional<driver::Context::Current> current{context};
  driver::PinnedMemory memory = context.allocate_pinned(kKiB);
  driver::Executable executable = context.instantiate(context.create_graph().get());
  current.reset();
  const HostRange range = HostRange::of({memory.get(), kKiB});
  memory.reset();
  executable.reset();
  EXPECT_FALSE(context.is_pinned(range));
}

}  // namespace
}  // namespace funnel::test
