// The protocol that keeps device memory from being reused while a command may still need it.
#pragma once

#include <atomic>
#include <optional>

#include "schedule/lane.hpp"
#include "schedule/pump.hpp"
#include "support/progress.hpp"

namespace funnel::capture {

/// Stands for one mapping while it exists, so that threads may remember where its data is.
class Lease {
 public:
  /// `uploaded` is the command that must finish before the data is on the device, if there is one.
  explicit Lease(std::optional<schedule::Point> uploaded = std::nullopt) : uploaded_{uploaded} {}

  /// Only a Reservation makes this answer last beyond the moment.
  [[nodiscard]] bool is_valid() const { return valid_; }

  /// Adds the first upload, unless it has finished. Every user of the data must follow it.
  void add_upload(schedule::Points& predecessors) const {
    if (uploaded_ && !schedule::has_retired(*uploaded_)) predecessors.push_back(*uploaded_);
  }

 private:
  friend class Reservation;

  std::atomic<bool> valid_ = true;
  std::optional<schedule::Point> uploaded_;
};

/// A launch and an unmapping on two threads can race, and the launch takes no lock.
///
/// The launching thread first *promises* its commands, by raising a counter of its lane, and then
/// checks that the leases of its data are valid. The unmapping thread first revokes the lease, and
/// then reads every lane's promise. All four accesses are sequentially consistent, so at least one
/// thread notices the other. Either the launch finds the lease revoked and gives up, or the freed
/// memory waits behind a fence that includes the promised commands.
///
/// A Reservation is that promise. If it ends before its commands have been queued, it takes the
/// promise back, and the fences that included it pass without them.
///
/// A thread that finds its data and promises under one hold of the mappings' lock needs no check.
///
/// Other threads may wait for promised commands while they hold the capture lock. So a thread must
/// not wait for that lock while it has a Reservation.
class Reservation {
 public:
  /// Promises the lane's next `commands` commands. It is for the lane's own thread.
  Reservation(schedule::Lane& lane, Serial commands) : lane_{&lane} {
    FUNNEL_CHECK(!this_thread.has_reservation, "a thread has one reservation at a time");
    if constexpr (kChecksRules) this_thread.has_reservation = true;
    lane.promise(commands);
  }

  ~Reservation() {
    if (lane_->has_open_promise()) lane_->promise(0);
    if constexpr (kChecksRules) this_thread.has_reservation = false;
  }

  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  /// Says whether the promised commands may use the mapping, and adds what they must then follow.
  [[nodiscard]] bool covers(const Lease& lease, schedule::Points& predecessors) const {
    FUNNEL_CHECK(lane_->has_open_promise(), "a lease is checked after a promise");
    if (!lease.is_valid()) return false;
    lease.add_upload(predecessors);
    return true;
  }

  /// The other half. The mapping's memory may be reused once the returned fence has passed.
  [[nodiscard]] static Fence revoke(Lease* lease, const schedule::Pump& pump) {
    if (lease != nullptr) lease->valid_ = false;
    return pump.fence();
  }

 private:
  schedule::Lane* lane_;
};

}  // namespace funnel::capture
