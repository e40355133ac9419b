// A summary of the host tasks with dependences that one thread has given to libomp.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <span>

namespace funnel {

namespace llvm {
enum class TaskId : std::uintptr_t;
}

/// Only libomp knows which host tasks have finished, and asking it is slow. This summary says when
/// there is no need to ask. Every host task with dependences passes through it, so it has a fixed
/// size, and its answers err towards "there may be such a task".
class HostChildren {
 public:
  [[nodiscard]] bool empty() const { return count_ == 0 && !has_overflowed(); }

  /// How many tasks have ever been added.
  [[nodiscard]] std::uint64_t submitted() const { return submitted_; }

  /// Adds a child of `parent`, which runs inside `level` parallel regions.
  void add(llvm::TaskId parent, int level) {
    ++submitted_;
    for (Parent& known : parents()) {
      if (known.id != parent) continue;
      known.level = std::min(known.level, level);
      return;
    }
    if (count_ < parents_.size()) {
      parents_[count_++] = {parent, level};
    } else {
      overflow_level_ = std::min(overflow_level_, level);
    }
  }

  void add_address(std::uintptr_t address) { addresses_[bit_of(address)] = true; }
  void add_every_address() { addresses_.set(); }

  [[nodiscard]] bool may_have_parent(llvm::TaskId parent) const {
    const auto known = std::span{parents_}.first(count_);
    return has_overflowed() || std::ranges::find(known, parent, &Parent::id) != known.end();
  }

  [[nodiscard]] bool may_have_address(std::uintptr_t address) const {
    return addresses_[bit_of(address)];
  }

  /// Says that every child of this parent has finished.
  void forget(llvm::TaskId parent) {
    count_ -= std::ranges::remove(parents(), parent, &Parent::id).size();
    if (empty()) addresses_.reset();
  }

  /// Says that the thread is in its implicit task at `level`, with no explicit task on top of it.
  /// Every other parent at this level or deeper has then ended, and creates no more tasks.
  void forget_all_but(llvm::TaskId implicit_task, int level) {
    const bool may_be_unlisted = overflow_level_ >= level && has_overflowed();
    if (may_be_unlisted) overflow_level_ = INT_MAX;
    count_ -= std::ranges::remove_if(parents(), [&](const Parent& known) {
                return known.level >= level && known.id != implicit_task;
              }).size();
    if (may_be_unlisted) add(implicit_task, level);
    if (empty()) addresses_.reset();
  }

 private:
  struct Parent {
    llvm::TaskId id;
    int level;
  };

  [[nodiscard]] static std::size_t bit_of(std::uintptr_t address) {
    return (address * 0x9e3779b97f4a7c15U) >> 54U;
  }

  [[nodiscard]] bool has_overflowed() const { return overflow_level_ != INT_MAX; }
  [[nodiscard]] std::span<Parent> parents() { return std::span{parents_}.first(count_); }

  std::array<Parent, 8> parents_{};
  std::size_t count_ = 0;
  /// The outermost level of the parents that found no room in the list.
  int overflow_level_ = INT_MAX;
  std::uint64_t submitted_ = 0;
  std::bitset<1024> addresses_;
};

}  // namespace funnel
