// How lanes and the streams of interop objects wait for each other.
#include "device_test.hpp"

namespace funnel::test {
namespace {

class Meetings : public DeviceTest {
 protected:
  Point meet(std::initializer_list<Point> after = {}) {
    const Point point = lane.enqueue(schedule::Meeting{stream->handle()}, after);
    EXPECT_FALSE(lane.wait_for_submission(point.serial));
    return point;
  }

  void on_stream(const schedule::KernelLaunch& work) {
    device.context.launch(work.launch, stream->handle());
  }

  Lane& lane = pump.add_lane(device);
  Word& gate = closed_gate();
  std::shared_ptr<schedule::ForeignStream> stream = device.foreign_streams.take({});
};

TEST_F(Meetings, TheStreamWaitsForThePredecessors) {
  meet({send(lane, append(cells[0], cells[0], 1), {send(lane, wait_at(gate))})});
  on_stream(append(cells[0], cells[0], 2));
  let_free_work_run(lane);
  open(gate);
  device.context.synchronize(stream->handle());
  EXPECT_EQ(peek(cells[0]), 12);
}

TEST_F(Meetings, SuccessorsWaitForTheStream) {
  on_stream(wait_at(gate));
  on_stream(append(cells[0], cells[0], 1));
  const Point last = send(lane, append(cells[0], cells[0], 2), {meet()});
  let_free_work_run(lane);
  open(gate);
  wait_for(last);
  EXPECT_EQ(peek(cells[0]), 12);
}

TEST_F(Meetings, SuccessorsDoNotWaitForTheStreamsLaterWork) {
  const Point meeting = meet();
  on_stream(wait_at(gate));
  wait_for(send(lane, append(cells[0], cells[0], 2), {meeting}));
  EXPECT_EQ(peek(cells[0]), 2);
}

TEST_F(Meetings, ACopyBackHasLandedWhenTheStreamGoesOn) {
  Word& there = device_word();
  const Point written = send(lane, append(there, there, 7), {send(lane, wait_at(gate))});
  const auto copy = transfer(Direction::to_host, Route::staged, cells[0], there);
  meet({send(lane, append(cells[1], cells[1], 1), {send(lane, copy, {written})})});
  on_stream(append(cells[2], cells[0], 1));
  open(gate);
  device.context.synchronize(stream->handle());
  EXPECT_EQ(peek(cells[2]), 71);
}

TEST_F(Meetings, ABarHoldsTheStreamUntilItIsLiftedEvenIfALaterOneIs) {
  const auto bar = stream->bar();
  stream->lift(stream->bar());
  on_stream(append(cells[0], cells[0], 1));
  let_free_work_run(lane);
  EXPECT_TRUE(stream->is_barred());
  EXPECT_EQ(peek(cells[0]), 0);
  stream->lift(bar);
  device.context.synchronize(stream->handle());
  EXPECT_FALSE(stream->is_barred());
  EXPECT_EQ(peek(cells[0]), 1);
}

TEST_F(Meetings, AStreamIsLentAgainOnlyWhenItIsIdle) {
  auto* const handle = stream->handle();
  on_stream(wait_at(gate));
  stream.reset();
  stream = device.foreign_streams.take({});
  EXPECT_NE(stream->handle(), handle);
  auto* const idle = stream->handle();
  stream.reset();
  for (int i = 0; i < 40; ++i) EXPECT_EQ(device.foreign_streams.take({})->handle(), idle);
  open(gate);
  device.context.synchronize(handle);
  EXPECT_EQ(device.foreign_streams.take({})->handle(), handle);
}

}  // namespace
}  // namespace funnel::test
