// The way back from the slow path.
#pragma once

#include <atomic>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "llvm/layouts.hpp"

namespace funnel::order {

/// A run of slow target tasks of one parent, with no host task between them.
///
/// A target task behind a slow one is slow too, so a quick producer would stay on the slow path for
/// good. It can get back by waiting for the run. But that wait must not depend on a host task of
/// the program's, which may be waiting for the producer.
///
/// The first task of the run to name an address is that address's *first user*. Once it has
/// started, the host tasks on the address have finished. Once every first user has started, only
/// device work is left in the run's way, and the wait is safe.
class SlowRun {
 public:
  /// Counts the first users that have yet to start.
  using Unstarted = std::shared_ptr<std::atomic<std::size_t>>;

  /// Where a task stands among the host tasks with dependences that its thread has submitted.
  struct Sequence {
    llvm::TaskId parent;
    std::uint64_t submitted;

    bool operator==(const Sequence&) const = default;
  };

  /// Whether the next task should wait for its predecessors and then take the fast path.
  [[nodiscard]] bool is_time_to_catch_up(Sequence sequence,
                                         std::span<const llvm::Dependence> dependences) const;

  /// Adds a slow task that only offloads. If it is the first user of an address, this returns the
  /// count of unstarted first users, which the task must lower by one when it starts.
  [[nodiscard]] Unstarted add(Sequence sequence, std::span<const llvm::Dependence> dependences);

 private:
  /// Whether an earlier task of the run follows every host task that this dependence would.
  [[nodiscard]] bool has_first_user(const llvm::Dependence& dependence) const;

  Sequence next_{};
  std::size_t length_ = 0;
  boost::unordered_flat_map<std::uintptr_t, llvm::Access> first_users_;
  Unstarted unstarted_;
};

}  // namespace funnel::order
