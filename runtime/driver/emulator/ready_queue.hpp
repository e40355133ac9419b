// Chooses which of the operations that may run comes next, and how long work is held back.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "driver/emulator/operation.hpp"

namespace funnel::emulator {

/// Without a seed the oldest operation comes first and nothing is held back. With one, the policy
/// changes every so often, and the newest operation is the most likely to come first.
class ReadyQueue {
 public:
  explicit ReadyQueue(std::optional<std::uint64_t> seed) {
    if (seed) random_.emplace(*seed);
  }

  [[nodiscard]] bool empty() const { return heap_.empty(); }

  void push(Point operation) {
    if (heap_.empty() && one_in(4)) change_policy();
    heap_.push_back({priority_of(*operation), std::move(operation)});
    std::ranges::push_heap(heap_, {}, &Entry::priority);
  }

  [[nodiscard]] Point pop() {
    // Frequent changes also keep a busy stream from starving an old operation.
    if (!policy_chosen_ || one_in(64)) change_policy();
    std::ranges::pop_heap(heap_, {}, &Entry::priority);
    Point operation = std::move(heap_.back().operation);
    heap_.pop_back();
    return operation;
  }

  /// How long to let work pile up. It is mostly short, because a polling caller pays it each time.
  [[nodiscard]] std::chrono::microseconds draw_delay() {
    if (!random_ || one_in(8)) return {};
    return std::chrono::microseconds{draw(one_in(64) ? 1000 : 100)};
  }

 private:
  enum class Policy : std::uint8_t { kOldest, kNewest, kRandom };

  /// Never true without a seed.
  [[nodiscard]] bool one_in(std::uint64_t times) { return random_ && draw(times) == 0; }

  struct Entry {
    std::uint64_t priority;
    Point operation;
  };

  std::uint64_t draw(std::uint64_t bound) { return random_ ? (*random_)() % bound : 0; }

  std::uint64_t priority_of(const Operation& operation) {
    if (policy_ == Policy::kRandom) return draw(UINT64_MAX);
    return policy_ == Policy::kNewest ? operation.number : ~operation.number;
  }

  void change_policy() {
    policy_chosen_ = true;
    if (!random_) return;
    if (one_in(2)) {
      policy_ = Policy::kNewest;
    } else {
      policy_ = one_in(4) ? Policy::kOldest : Policy::kRandom;
    }
    for (Entry& entry : heap_) entry.priority = priority_of(*entry.operation);
    std::ranges::make_heap(heap_, {}, &Entry::priority);
  }

  std::optional<std::mt19937_64> random_;
  Policy policy_ = Policy::kOldest;
  bool policy_chosen_ = false;
  std::vector<Entry> heap_;
};

}  // namespace funnel::emulator
