// Which stream a piece of work goes to.
#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "driver/context.hpp"
#include "schedule/tracked_stream.hpp"
#include "schedule/upload_stream.hpp"

namespace funnel::schedule {

/// The streams of one device. Lanes borrow them to fan out.
class StreamPool {
 public:
  /// As many as kernels can run at once.
  static constexpr std::size_t kShared = 128;

  StreamPool(const driver::Context& context, memory::StagingPool& staging)
      : context_{&context}, staging_{&staging}, upload_stream_{context} {}

  [[nodiscard]] UploadStream& upload_stream() { return upload_stream_; }

  /// How badly a lane needs another stream.
  enum class Need : std::uint8_t {
    more,   ///< It gets none if the priority's streams are used up, or if the device is full.
    a_few,  ///< It gets none if the device is full.
    first,  ///< It always gets one.
  };

  [[nodiscard]] TrackedStream* borrow(driver::Priority priority, Need need);
  void give_back(std::span<TrackedStream* const> streams);

 private:
  const driver::Context* context_;
  memory::StagingPool* staging_;
  UploadStream upload_stream_;
  std::mutex mutex_;
  std::deque<TrackedStream> all_;
  /// A device that had no room for a stream is not asked again before this.
  Ticks::time_point full_until_;
  struct Level {
    std::size_t created = 0;
    std::vector<TrackedStream*> idle;
  };
  std::array<Level, static_cast<std::size_t>(driver::kHighestPriority) + 1> levels_;
};

/// The streams of one lane. The first is its home, which it keeps.
class StreamSet {
 public:
  explicit StreamSet(StreamPool& pool) : pool_{&pool} {}

  /// A stream of this priority where work with these predecessors waits for nothing else, if there
  /// is one: that of a predecessor which nothing follows yet, or else an idle one.
  [[nodiscard]] TrackedStream& choose(std::span<const Position> predecessors,
                                      driver::Priority priority);

  [[nodiscard]] UploadStream& upload_stream() const { return pool_->upload_stream(); }

  /// Returns whether any stream has moved on.
  bool poll();
  void settle();

  /// Gives back all but the home stream. They must be idle.
  void shrink();

 private:
  /// So that a lane can overlap its work even while others have used up the pool.
  static constexpr std::size_t kGuaranteed = 4;

  [[nodiscard]] TrackedStream* probe(driver::Priority priority, std::size_t count);

  StreamPool* pool_;
  std::vector<TrackedStream*> streams_;
  std::size_t cursor_ = 0;
};

}  // namespace funnel::schedule
