// A stream, with an event after each piece of work on it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "driver/context.hpp"
#include "memory/staging.hpp"
#include "support/ticks.hpp"

namespace funnel::schedule {

class TrackedStream;

/// Counts the pieces of work on a stream, from 1.
using Ordinal = std::uint64_t;

struct Position {
  TrackedStream* stream = nullptr;
  Ordinal ordinal = 0;

  /// The device is known to be past it.
  [[nodiscard]] bool reached() const;
  /// What the host has to do for it, and for all that it depends on, is done too.
  [[nodiscard]] bool settled() const;
};

/// Belongs to one lane at a time, whose lock guards it.
class TrackedStream {
 public:
  TrackedStream(const driver::Context& context, memory::StagingPool& staging, std::size_t index,
                driver::Priority priority, driver::Stream stream)
      : context_{&context},
        staging_{&staging},
        index_{index},
        priority_{priority},
        stream_{std::move(stream)} {}

  [[nodiscard]] driver::Priority priority() const { return priority_; }
  [[nodiscard]] CUstream handle() const { return stream_.get(); }
  [[nodiscard]] Ordinal issued() const { return issued_; }
  [[nodiscard]] Ordinal reached() const { return reached_.load(std::memory_order_acquire); }
  [[nodiscard]] Ordinal settled() const { return settled_; }
  [[nodiscard]] bool idle() const { return pending_.empty(); }

  /// Orders later work after `other`. Returns false if that needed no call, being implied.
  bool wait_for(Position other);

  /// The event after a piece of work that has not been reached.
  [[nodiscard]] CUevent event_at(Ordinal ordinal) const {
    return pending_[ordinal - reached() - 1].get();
  }

  /// A lowered flag in pinned memory for the next piece of work to raise as its last act, or null.
  /// The host sees that several microseconds before an event, and without a call of the driver.
  [[nodiscard]] const std::atomic<std::uint32_t>* offer_flag();

  enum class Ending : std::uint8_t { plain, may_print, raises_flag };

  /// Call before giving the stream work. A full device is then found out while the work can still
  /// be tried again.
  void prepare_mark();
  /// Ends a piece of work.
  [[nodiscard]] Position mark(Ending ending = Ending::plain);

  /// Asks the device how far it is. Returns whether it has moved on.
  bool poll();

  void settle() { settled_ = reached(); }

 private:
  [[nodiscard]] std::atomic<std::uint32_t>& flag() const;
  /// The device is past this many of the pending pieces.
  void pass(std::size_t pieces);

  const driver::Context* context_;
  memory::StagingPool* staging_;
  std::size_t index_;
  driver::Priority priority_;
  driver::Stream stream_;
  Ordinal issued_ = 0;
  /// A lane that has given the stream back may still read this, without the new owner's lock. What
  /// it does next must come after the work that it finds finished, so the store is a release.
  std::atomic<Ordinal> reached_ = 0;
  Ordinal settled_ = 0;
  /// The last piece that may print, and the last that raises the flag.
  Ordinal prints_at_ = 0;
  Ordinal flag_at_ = 0;
  memory::StagingBuffer flag_;
  Ticks::time_point asked_at_;
  /// The events of the ordinals after `reached_`.
  std::deque<driver::Event> pending_;
  std::vector<driver::Event> spare_;
  /// How far this stream has waited for each other one, by index.
  std::vector<Ordinal> awaited_;
};

inline bool Position::reached() const { return ordinal <= stream->reached(); }
inline bool Position::settled() const { return ordinal <= stream->settled(); }

}  // namespace funnel::schedule
