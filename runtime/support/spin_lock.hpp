// A lock for short sections, where a sleep and a wake-up would cost more than the section.
#pragma once

#include <atomic>

#include "support/backoff.hpp"

namespace funnel {

class SpinLock {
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

}  // namespace funnel
