// How the stream of commands is cut into batches.
#include "schedule/window.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <set>
#include <vector>

namespace funnel::test {
namespace {

using schedule::Node;
using schedule::Window;

class Windows : public testing::Test {
 protected:
  /// A batch, as the numbers of its kernels.
  using Kinds = std::vector<std::uintptr_t>;

  /// Adds a chain of launches that goes round `period` kernels.
  void add(std::size_t count, std::size_t period) {
    for (std::size_t i = 0; i < count; ++i) {
      Node& node = nodes.emplace_back();
      node.serial = nodes.size() - 1;
      if (node.serial != 0) node.predecessors.push_back(node.serial - 1);
      node.kernel.launch.function =
          reinterpret_cast<CUfunction>(0x1000 + (64 * (node.serial % period)));
      node.is_blocking = is_blocking;
      window.add(node);
      collect();
    }
  }

  void collect() {
    while (window.has_batch()) {
      Kinds& kinds = batches.emplace_back();
      for (const Node* node : window.take()) {
        EXPECT_EQ(node->serial, taken++);
        kinds.push_back(reinterpret_cast<std::uintptr_t>(node->kernel.launch.function));
      }
      ends.push_back(taken);
    }
  }

  [[nodiscard]] std::size_t distinct_batches_after(std::ptrdiff_t warm_up) const {
    return std::set(batches.begin() + warm_up, batches.end()).size();
  }

  std::deque<Node> nodes;
  Window window;
  bool is_blocking = false;
  Serial taken = 0;
  std::vector<Kinds> batches;
  std::vector<Serial> ends;
};

TEST_F(Windows, BatchesGrowFromOneKernelToTheLargest) {
  add(4 * Window::kLargest, 1);
  ASSERT_GE(batches.size(), 4);
  EXPECT_EQ(batches.front().size(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(batches, {}, &Kinds::size));
  EXPECT_EQ(batches.back().size(), Window::kLargest);
  EXPECT_EQ(taken + window.gathered(), nodes.size());
}

TEST_F(Windows, BlockingConstructsGrowMoreSlowlyButAShortBurstGoesWhole) {
  is_blocking = true;
  add(17, 1);
  EXPECT_EQ(ends, (std::vector<Serial>{1, 7, 17}));
  window.restart_at_wait(/*quickly=*/true);
  add(37, 1);
  EXPECT_EQ(ends, (std::vector<Serial>{1, 7, 17, 34, 54}));
}

TEST_F(Windows, ARestartSendsTheNextKernelAtOnce) {
  add(1000, 1);
  ASSERT_NE(window.gathered(), 0);
  window.restart();
  add(1, 1);
  EXPECT_EQ(taken, 1001);
}

TEST_F(Windows, ALoopOfSevenKernelsGivesOneBatchAgainAndAgain) {
  add(30 * Window::kLargest, 7);
  EXPECT_EQ(distinct_batches_after(8), 1);
  EXPECT_GT(batches.back().size(), Window::kLargest / 2);
}

TEST_F(Windows, ALoopLongerThanAWindowGivesFewBatches) {
  add(60 * Window::kLargest, 1009);
  EXPECT_LE(distinct_batches_after(16), 4);
}

TEST_F(Windows, ASpillMovesNoLaterCut) {
  add(5000, 7);
  std::set wanted(ends.begin(), ends.end());

  nodes.clear();
  ends.clear();
  taken = 0;
  window = {};
  for (const std::size_t count : {30U, 400U, 1500U, 3U}) {
    add(count, 7);
    window.spill();
    wanted.insert(nodes.size());
  }
  add(5000 - nodes.size(), 7);
  EXPECT_EQ(std::set(ends.begin(), ends.end()), wanted);
}

TEST_F(Windows, AfterAQuickBurstAndAWaitTheNextBurstIsOneBatch) {
  const auto burst = [this](bool quickly) {
    batches.clear();
    add(5, 1);
    window.cut();
    window.restart_at_wait(quickly);
    collect();
    return batches.size();
  };
  EXPECT_EQ(burst(true), 2);
  EXPECT_EQ(burst(false), 1);
  EXPECT_EQ(burst(true), 2);
  window.expect_no_wait();
  EXPECT_EQ(burst(true), 2);
}

TEST_F(Windows, AnUrgentKernelGoesAtOnceAndByItself) {
  add(5, 1);
  Node& urgent = nodes.emplace_back();
  urgent.priority = driver::kHighestPriority;
  window.add(urgent);
  EXPECT_EQ(window.waiting_priority(), driver::kHighestPriority);
  EXPECT_EQ(window.take().size(), 4);
  EXPECT_EQ(window.take().size(), 1);
  EXPECT_EQ(window.waiting_priority(), std::nullopt);
}

TEST_F(Windows, ATransferIsABatchByItself) {
  add(5, 1);
  Node& copy = nodes.emplace_back();
  copy.kind = Node::Kind::copy;
  window.add(copy);
  EXPECT_EQ(window.take().size(), 4);
  const schedule::Batch alone = window.take();
  ASSERT_EQ(alone.size(), 1);
  EXPECT_EQ(alone.front(), &copy);
}

}  // namespace
}  // namespace funnel::test
