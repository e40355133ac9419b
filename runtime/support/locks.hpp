// The locks whose order is checked, and that order. A plain `std::mutex` is outside it.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "support/backoff.hpp"
#include "support/check.hpp"
#include "thread/state.hpp"

namespace funnel {

/// A thread may wait for a lock only if it comes later in this list than every lock that the thread
/// holds. `try_lock` never waits, so it may take any lock.
enum class LockLevel : std::uint8_t {
  capture,  ///< Lets one construct at a time through libomptarget.
  threads,  ///< The list of HostThreads that are free for reuse.
  lane,
  devices,   ///< The list of devices.
  mappings,  ///< The table of mapped data on one device.
  traffic,   ///< The copies that have yet to touch host memory.
  pool,      ///< A pool of device memory.
  leaf,      ///< Any lock under which no other is taken.
};

/// For short sections, where a sleep and a wake-up would cost more than the section.
class Spin {
 public:
  void lock() {
    wait_until([this] { return try_lock(); });
  }

  [[nodiscard]] bool try_lock() {
    return !held_.load(std::memory_order_relaxed) &&
           !held_.exchange(true, std::memory_order_acquire);
  }

  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

/// Adds the check of the order to a plain lock, in builds that check rules.
template <typename Plain>
class OrderedLock {
 public:
  constexpr explicit OrderedLock(LockLevel level = LockLevel::leaf) : level_{level} {}

  void lock() {
    FUNNEL_CHECK(this_thread.held_locks < weight(), "locks are taken in the order of LockLevel");
    FUNNEL_CHECK(level_ != LockLevel::capture || !this_thread.has_reservation,
                 "a thread with a reservation does not wait for the capture lock");
    plain_.lock();
    note_taken();
  }

  [[nodiscard]] bool try_lock() {
    if (!plain_.try_lock()) return false;
    note_taken();
    return true;
  }

  void unlock() {
    if constexpr (kChecksRules) {
      this_thread.held_locks -= weight();
      holder_.store(nullptr, std::memory_order_relaxed);
    }
    plain_.unlock();
  }

  /// For FUNNEL_CHECK only: release builds do not track the holder.
  [[nodiscard]] bool is_mine() const {
    return holder_.load(std::memory_order_relaxed) == &this_thread;
  }

 private:
  /// A thread's `held_locks` has four bits for each level, which count the locks that it holds.
  [[nodiscard]] std::uint64_t weight() const {
    return std::uint64_t{1} << (4U * static_cast<unsigned>(level_));
  }

  void note_taken() {
    if constexpr (kChecksRules) {
      this_thread.held_locks += weight();
      holder_.store(&this_thread, std::memory_order_relaxed);
    }
  }

  Plain plain_;
  LockLevel level_;
  std::atomic<const ThreadState*> holder_ = nullptr;
};

using SpinLock = OrderedLock<Spin>;
using Mutex = OrderedLock<std::mutex>;

}  // namespace funnel
