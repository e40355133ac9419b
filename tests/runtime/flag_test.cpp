// The flag in pinned memory by which a stream's last piece of work says that it is done.
#include "device_test.hpp"
#include "schedule/tracked_stream.hpp"

namespace funnel::test {
namespace {

class Flags : public DeviceTest {
 protected:
  using Ending = schedule::TrackedStream::Ending;

  /// Adds a piece of work whose event is not reached before the gate is opened.
  schedule::Position add_piece(Ending ending) {
    device.context.launch(wait_at(gate).launch, stream.handle());
    return stream.mark(ending);
  }

  void wait_to_reach(schedule::Position position) {
    open(gate);
    wait_until([&] {
      stream.poll();
      return position.reached();
    });
  }

  static void raise(const std::atomic<std::uint32_t>* flag) {
    *const_cast<std::atomic<std::uint32_t>*>(flag) = 1;
  }

  Word& gate = closed_gate();
  schedule::TrackedStream stream{
      device.context, device.staging, 0, {}, device.context.create_stream()};
};

TEST_F(Flags, ARaisedFlagEndsItsPieceAndThoseBeforeItOnly) {
  const auto before = add_piece(Ending::plain);
  const auto* const flag = stream.offer_flag();
  ASSERT_NE(flag, nullptr);
  const auto flagged = add_piece(Ending::raises_flag);
  const auto after = add_piece(Ending::plain);
  EXPECT_FALSE(stream.poll());
  raise(flag);
  EXPECT_TRUE(stream.poll());
  EXPECT_TRUE(before.reached());
  EXPECT_TRUE(flagged.reached());
  EXPECT_FALSE(stream.poll());
  EXPECT_FALSE(after.reached());
  wait_to_reach(after);
}

TEST_F(Flags, OneIsDueAtATimeAndEachStartsLowered) {
  const auto* const flag = stream.offer_flag();
  std::ignore = add_piece(Ending::raises_flag);
  raise(flag);
  EXPECT_EQ(stream.offer_flag(), nullptr);
  EXPECT_TRUE(stream.poll());
  EXPECT_NE(stream.offer_flag(), nullptr);
  const auto second = add_piece(Ending::raises_flag);
  EXPECT_FALSE(stream.poll());
  wait_to_reach(second);
}

// Only a wait of the driver's prints a kernel's output.
TEST_F(Flags, NoneIsOfferedBehindAPieceThatMayPrint) {
  const auto printing = add_piece(Ending::may_print);
  EXPECT_EQ(stream.offer_flag(), nullptr);
  wait_to_reach(printing);
  EXPECT_NE(stream.offer_flag(), nullptr);
}

}  // namespace
}  // namespace funnel::test
