// The way back from the slow path.
#pragma once

#include <atomic>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "abi/kmp.hpp"

namespace funnel::order {

/// A target task behind a slow one is slow too, so a quick producer would never catch up. Waiting
/// for the slow tasks is safe once only device work stands in their way, and this says when.
///
/// It follows one parent's run of slow tasks with no host task between them. The first to name an
/// address is a scout: when that starts, the host tasks on the address have finished.
class Backlog {
 public:
  /// Counts the scouts that have yet to start.
  using Scouts = std::shared_ptr<std::atomic<std::size_t>>;

  /// The parent, and how many tasks with dependences its thread has given to libomp.
  struct Place {
    abi::TaskId parent;
    std::uint64_t submitted;

    bool operator==(const Place&) const = default;
  };

  /// Whether the next task should wait for its predecessors and then take the fast path.
  [[nodiscard]] bool is_time_to_catch_up(Place place,
                                         std::span<const abi::Dependence> dependences) const;

  /// Adds a slow task that only offloads. If it is a scout, returns the count that it must lower.
  [[nodiscard]] Scouts add(Place place, std::span<const abi::Dependence> dependences);

 private:
  [[nodiscard]] bool is_scouted(const abi::Dependence& dependence) const;

  Place next_{};
  std::size_t length_ = 0;
  boost::unordered_flat_map<std::uintptr_t, abi::Access> scouted_;
  Scouts unstarted_;
};

}  // namespace funnel::order
