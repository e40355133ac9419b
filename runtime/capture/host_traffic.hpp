// The queued copies that will read or write host memory.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "memory/transfer.hpp"
#include "schedule/command.hpp"
#include "support/bytes.hpp"

namespace funnel::capture {

/// Constructs take effect in the order in which their bodies ran, but their copies happen later.
/// This keeps copies on the same host memory in that order, with or without `depend` clauses.
class HostTraffic {
 public:
  /// Adds the copies that a new one must follow. Returns the latest of them, if it is a write.
  schedule::TransferCommand conflicts(HostRange range, memory::Direction direction,
                                      schedule::Points& predecessors) const;

  /// The transfer has been ordered after its conflicts.
  void add(const schedule::TransferCommand& transfer, schedule::Point point);

  [[nodiscard]] bool will_write_anything() const;
  /// Whether a queued copy will change the pointer at this address.
  [[nodiscard]] bool will_write_pointer(HostAddress pointer) const;

 private:
  struct Access {
    HostRange range;
    bool writes;
    schedule::Point point;
    /// Expires when the copy has finished.
    std::weak_ptr<memory::Transfer> transfer;

    /// Null once the copy is done with the host memory.
    [[nodiscard]] schedule::TransferCommand pending() const;
  };

  std::vector<Access> accesses_;
  std::size_t sweep_at_ = 0;
};

}  // namespace funnel::capture
