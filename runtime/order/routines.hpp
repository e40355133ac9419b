// What the bodies of target tasks have been seen to do.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <mutex>
#include <optional>

#include "abi/kmp.hpp"

namespace funnel::order {

/// A body is host code. It may run ahead of its predecessors only if it does nothing but offload.
struct RoutineTraits {
  /// False for the body of `if(false)`, and for libomptarget's asynchronous routines.
  bool offloads = false;
  /// It works on the thread's private copy of a task reduction.
  bool reduces = false;
  bool has_firstprivate_by_address = false;
};

/// Shared by all threads.
class Routines {
 public:
  [[nodiscard]] std::optional<RoutineTraits> find(abi::TaskRoutine routine) {
    const std::lock_guard guard{mutex_};
    const auto found = known_.find(routine);
    return found != known_.end() ? std::optional{found->second} : std::nullopt;
  }

  void learn(abi::TaskRoutine routine, RoutineTraits traits) {
    const std::lock_guard guard{mutex_};
    known_[routine] = traits;
  }

  /// A library has gone, and another may get its addresses.
  void forget() {
    const std::lock_guard guard{mutex_};
    known_.clear();
  }

 private:
  std::mutex mutex_;
  boost::unordered_flat_map<abi::TaskRoutine, RoutineTraits> known_;
};

}  // namespace funnel::order
