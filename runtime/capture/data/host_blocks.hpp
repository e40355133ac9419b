// A set of blocks of host memory that kernels can reach.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

#include "support/bytes.hpp"
#include "support/locks.hpp"

namespace funnel::capture {

/// Any thread may call any function.
class HostBlocks {
 public:
  void add(HostRange block) {
    const std::lock_guard guard{lock_};
    ends_[block.begin] = block.end();
    lowest_ = std::min(lowest_.load(), block.begin);
    highest_ = std::max(highest_.load(), block.end());
  }

  void remove(HostAddress begin) {
    const std::lock_guard guard{lock_};
    ends_.erase(begin);
    if (ends_.empty()) highest_ = 0;
  }

  [[nodiscard]] bool empty() const { return highest_ == 0; }

  [[nodiscard]] bool contains(HostAddress address) {
    if (address < lowest_ || address >= highest_) return false;
    const std::lock_guard guard{lock_};
    const auto after = ends_.upper_bound(address);
    return after != ends_.begin() && address < std::prev(after)->second;
  }

 private:
  SpinLock lock_;
  std::map<HostAddress, HostAddress> ends_;
  /// All blocks lie between these two, so most questions need no lock.
  std::atomic<HostAddress> lowest_ = UINTPTR_MAX;
  std::atomic<HostAddress> highest_ = 0;
};

}  // namespace funnel::capture
