#include "capture/host_traffic.hpp"

#include <algorithm>

namespace funnel::capture {

schedule::TransferCommand HostTraffic::Access::pending() const {
  auto alive = transfer.lock();
  return alive && alive->landing != memory::Transfer::Landing::over ? alive : nullptr;
}

schedule::TransferCommand HostTraffic::conflicts(HostRange range, memory::Direction direction,
                                                 schedule::Points& predecessors) const {
  schedule::TransferCommand latest;
  for (const Access& access : accesses_) {
    if (!access.range.overlaps(range)) continue;
    if (!access.writes && direction == memory::Direction::to_device) continue;
    // An earlier write may still be queued on one part, when a later one has landed on another.
    const auto transfer = access.pending();
    latest = access.writes ? transfer : nullptr;
    if (transfer) predecessors.push_back(access.point);
  }
  return latest;
}

void HostTraffic::add(const schedule::TransferCommand& transfer, schedule::Point point) {
  const bool writes = transfer->direction == memory::Direction::to_host;
  if (writes) {
    // Whatever would conflict with these conflicts with the new write, which follows them.
    std::erase_if(accesses_, [&](const Access& access) {
      return transfer->host.contains(access.range) && (transfer->holes.empty() || !access.writes);
    });
  }
  if (accesses_.size() >= sweep_at_) {
    std::erase_if(accesses_, [](const Access& access) { return access.transfer.expired(); });
    sweep_at_ = 16 + (2 * accesses_.size());
  }
  accesses_.push_back({transfer->host, writes, point, transfer});
}

bool HostTraffic::will_write_anything() const {
  return std::ranges::any_of(
      accesses_, [](const Access& access) { return access.writes && access.pending(); });
}

bool HostTraffic::will_write_pointer(HostAddress pointer) const {
  return std::ranges::any_of(accesses_, [pointer](const Access& access) {
    if (!access.writes || !access.range.overlaps({pointer, sizeof pointer})) return false;
    const auto transfer = access.pending();
    return transfer && !std::ranges::binary_search(transfer->holes, pointer - access.range.begin);
  });
}

}  // namespace funnel::capture
