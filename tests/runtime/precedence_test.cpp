// Priorities and turns.
#include "device_test.hpp"
#include "schedule/turn_order.hpp"

namespace funnel::test {
namespace {

using driver::Priority;

class Precedences : public DeviceTest {
 protected:
  /// Its priority tells the launch apart.
  Point queue(Lane& on, int priority, std::initializer_list<Point> after = {},
              std::optional<std::size_t> turn = std::nullopt) {
    const Point point = on.enqueue(
        append(cells[0], cells[0], static_cast<Word>(priority)), after,
        {static_cast<Priority>(priority), turn ? turn_order.get() : nullptr, turn.value_or(0)});
    on.flush();
    return point;
  }

  Lane& lane = pump.add_lane(device);
  Lane& other = pump.add_lane(device);
  std::shared_ptr<schedule::TurnOrder> turn_order = std::make_shared<schedule::TurnOrder>();
};

TEST_F(Precedences, EachKernelOfAChainGetsAStreamOfItsPriority) {
  Word& gate = closed_gate();
  Point last = send(lane, wait_at(gate));
  for (const int priority : {1, 5, 5, 0, 3}) last = queue(lane, priority, {last});
  let_free_work_run(other);
  open(gate);
  wait_for(last);
  EXPECT_EQ(cells[0], 15503);
  EXPECT_EQ(spy.launched().priorities, (std::vector{0, -1, -5, -5, 0, -3, 0}));
}

TEST_F(Precedences, TheMasterSubmitsTurnByTurn) {
  pump.set_submits(true);
  // The pump passes over a turn that does not end in time. So it is kept in another launch until
  // every turn has ended.
  spy.holds_launches = true;
  pump.add_lane(device).enqueue(append(cells[1], cells[1], 0), {}, {Priority{5}});
  wait_until([this] { return spy.launches == 1; });
  queue(lane, 3, {}, 3);
  queue(other, 2, {}, 2);
  queue(lane, 1, {}, 1);
  queue(other, 0, {}, 0);
  for (const std::size_t turn : {3U, 1U, 2U, 0U}) turn_order->end(turn);
  spy.holds_launches = false;
  wait_until([this] { return spy.launches == 5; });
  EXPECT_EQ(spy.launched().priorities, (std::vector{-5, 0, -1, -2, -3}));
}

TEST_F(Precedences, ATurnThatNobodyTakesIsPassedOver) {
  pump.set_submits(true);
  wait_for(queue(lane, 4, {}, 7));
  EXPECT_EQ(cells[0], 4);
}

}  // namespace
}  // namespace funnel::test
