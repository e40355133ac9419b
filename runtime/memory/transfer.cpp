#include "memory/transfer.hpp"

#include <algorithm>
#include <cstring>

#include "support/backoff.hpp"

namespace funnel::memory {

void Transfer::land_once() {
  if (Landing due = Landing::due; landing.compare_exchange_strong(due, Landing::under_way)) {
    land(pinned(), 0);
    landing = Landing::over;
  }
  wait_until([this] { return landing == Landing::over; });
}

void Transfer::land(std::span<const std::byte> bytes, std::size_t offset) const {
  const std::size_t end = offset + bytes.size();
  std::size_t next = offset;
  const auto copy_until = [&](std::size_t stop) {
    if (stop > next) std::memcpy(host.data() + next, bytes.data() + (next - offset), stop - next);
  };
  auto hole = std::ranges::partition_point(
      holes, [&](std::size_t start) { return start + sizeof(HostAddress) <= offset; });
  for (; hole != holes.end() && *hole < end; ++hole) {
    copy_until(*hole);
    next = *hole + sizeof(HostAddress);
  }
  copy_until(end);
}

}  // namespace funnel::memory
