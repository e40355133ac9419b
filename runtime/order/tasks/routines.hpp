// What the bodies of target tasks have been seen to do.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <mutex>
#include <optional>

#include "llvm/layouts.hpp"
#include "support/locks.hpp"

namespace funnel::order {

/// A body is host code. It may run ahead of its predecessors only if it does nothing but offload.
struct RoutineTraits {
  /// False for the body of `if(false)`, and for libomptarget's asynchronous routines.
  bool offloads = false;
  /// It works on the thread's private copy of a task reduction.
  bool reduces = false;
  /// It has firstprivate arrays or structs.
  bool has_firstprivates = false;
};

/// Shared by all threads.
class Routines {
 public:
  [[nodiscard]] std::optional<RoutineTraits> find(llvm::TaskRoutine routine) {
    const std::lock_guard guard{mutex_};
    const auto found = known_.find(routine);
    return found != known_.end() ? std::optional{found->second} : std::nullopt;
  }

  void learn(llvm::TaskRoutine routine, RoutineTraits traits) {
    const std::lock_guard guard{mutex_};
    known_[routine] = traits;
  }

  /// A library has gone, and another may get its addresses.
  void forget() {
    const std::lock_guard guard{mutex_};
    known_.clear();
  }

 private:
  Mutex mutex_;
  boost::unordered_flat_map<llvm::TaskRoutine, RoutineTraits> known_;
};

}  // namespace funnel::order
