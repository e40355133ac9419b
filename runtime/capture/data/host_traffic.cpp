#include "capture/data/host_traffic.hpp"

#include <algorithm>

namespace funnel::capture {
namespace {

/// Drops the finished accesses from a list that is about to grow, which keeps adding cheap.
template <typename Accesses>
void make_room_in(Accesses& accesses) {
  if (accesses.size() < accesses.capacity()) return;
  accesses.erase(std::remove_if(accesses.begin(), accesses.end(),
                                [](const auto& access) { return access.transfer.expired(); }),
                 accesses.end());
  accesses.reserve(2 * accesses.size());
}

}  // namespace

schedule::TransferCommand HostTraffic::Access::pending() const {
  auto alive = transfer.lock();
  return alive && alive->landing != memory::Transfer::Landing::over ? alive : nullptr;
}

schedule::TransferCommand HostTraffic::conflicts(HostRange range, memory::Direction direction,
                                                 schedule::Points& predecessors) const {
  const auto follow = [&](schedule::Point point) {
    if (predecessors.empty() || predecessors.back() != point) predecessors.push_back(point);
  };
  schedule::TransferCommand sole_writer;
  // Every byte below this address is one that `sole_writer` writes.
  HostAddress covered = range.begin;
  for (auto entry = segments_.upper_bound(range.begin);
       entry != segments_.end() && entry->second.begin < range.end(); ++entry) {
    const auto& [end, segment] = *entry;
    if (auto writer = segment.writer.pending()) {
      follow(segment.writer.point);
      if (segment.begin <= covered && (!sole_writer || sole_writer == writer)) {
        sole_writer = std::move(writer);
        covered = end;
      }
    }
    if (direction == memory::Direction::to_device) continue;
    for (const Access& reader : segment.readers) {
      if (reader.pending()) follow(reader.point);
    }
  }
  memory::follow_expired_transfers();
  return covered >= range.end() ? sole_writer : nullptr;
}

void HostTraffic::add(const schedule::TransferCommand& transfer, schedule::Point point) {
  if (segments_.size() >= sweep_at_) drop_finished();
  const Access access{point, transfer};
  const HostRange range = transfer->host;
  if (transfer->direction == memory::Direction::to_device) {
    add_read(range, access);
    return;
  }
  make_room_in(writers_);
  writers_.push_back(access);
  // The attached pointers that the copy leaves alone keep whatever accesses they had.
  std::size_t next = 0;
  for (const std::size_t hole : transfer->holes) {
    if (hole > next) add_write({range.begin + next, hole - next}, access);
    next = hole + sizeof(HostAddress);
  }
  if (range.size > next) add_write({range.begin + next, range.size - next}, access);
}

HostTraffic::Segments::iterator HostTraffic::split_at(HostAddress address) {
  const auto after = segments_.upper_bound(address);
  if (after != segments_.end() && after->second.begin < address) {
    segments_.emplace_hint(after, address, after->second);
    after->second.begin = address;
  }
  return after;
}

// The write follows all that was there, so a later copy need only follow the write.
void HostTraffic::add_write(HostRange range, const Access& access) {
  split_at(range.begin);
  const auto after = split_at(range.end());
  segments_.erase(segments_.upper_bound(range.begin), after);
  segments_.emplace_hint(after, range.end(), Segment{range.begin, access, {}});
}

void HostTraffic::add_read(HostRange range, const Access& access) {
  split_at(range.end());
  auto entry = split_at(range.begin);
  for (HostAddress next = range.begin; next < range.end(); next = entry++->first) {
    const HostAddress gap_end =
        entry != segments_.end() ? std::min(entry->second.begin, range.end()) : range.end();
    if (next < gap_end) entry = segments_.emplace_hint(entry, gap_end, Segment{next, {}, {}});
    make_room_in(entry->second.readers);
    entry->second.readers.push_back(access);
  }
}

void HostTraffic::drop_finished() {
  const auto has_finished = [](const Access& access) { return access.transfer.expired(); };
  std::erase_if(segments_, [&](const auto& entry) {
    return has_finished(entry.second.writer) &&
           std::ranges::all_of(entry.second.readers, has_finished);
  });
  sweep_at_ = 16 + (2 * segments_.size());
}

bool HostTraffic::will_write_anything() {
  while (!writers_.empty() && !writers_.back().pending()) writers_.pop_back();
  memory::follow_expired_transfers();
  return !writers_.empty();
}

bool HostTraffic::will_write_pointer(HostAddress pointer) const {
  schedule::Points writers;
  conflicts({pointer, sizeof pointer}, memory::Direction::to_device, writers);
  return !writers.empty();
}

}  // namespace funnel::capture
