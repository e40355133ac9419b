// The queued copies that will read or write host memory.
#pragma once

#include <boost/container/small_vector.hpp>

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "memory/transfer.hpp"
#include "schedule/command.hpp"
#include "support/bytes.hpp"
#include "support/locks.hpp"

namespace funnel::capture {

/// Constructs take effect in the order in which their bodies ran, but their copies happen later.
/// This keeps copies on the same host memory in that order, with or without `depend` clauses.
///
/// It divides host memory into segments that do not overlap, each with its last writer and the
/// readers since. A copy costs time only for the segments that it touches. Every function needs
/// `lock`.
class HostTraffic {
 public:
  SpinLock lock{LockLevel::traffic};

  /// Adds the copies that a new one must follow. If one pending copy back writes the whole range,
  /// and nothing else does after it, returns that copy.
  schedule::TransferCommand conflicts(HostRange range, memory::Direction direction,
                                      schedule::Points& predecessors) const;

  /// Enters a transfer that has been ordered after its conflicts.
  void add(const schedule::TransferCommand& transfer, schedule::Point point);

  [[nodiscard]] bool will_write_anything();
  /// Whether a queued copy will change the pointer at this address.
  [[nodiscard]] bool will_write_pointer(HostAddress pointer) const;

 private:
  struct Access {
    schedule::Point point;
    /// Expires when the copy has finished.
    std::weak_ptr<memory::Transfer> transfer;

    /// Null once the copy is done with the host memory.
    [[nodiscard]] schedule::TransferCommand pending() const;
  };

  struct Segment {
    HostAddress begin;
    Access writer;
    boost::container::small_vector<Access, 1> readers;
  };
  /// By the end of each segment.
  using Segments = std::map<HostAddress, Segment>;

  /// Makes sure that no segment runs across this address. Returns the first one after it.
  Segments::iterator split_at(HostAddress address);
  void add_write(HostRange range, const Access& access);
  void add_read(HostRange range, const Access& access);
  void drop_finished();

  Segments segments_;
  std::size_t sweep_at_ = 0;
  /// The copies back that may not have finished.
  std::vector<Access> writers_;
};

}  // namespace funnel::capture
