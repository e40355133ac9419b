// Cuts the stream of ready commands into batches that recur when the program does.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "schedule/ring.hpp"

namespace funnel::schedule {

/// After a restart the batches grow from one command, so that an idle device starts at once. At
/// full size a batch ends where its content says, so that a loop is cut at the same phase each
/// time, whatever its period.
class Window {
 public:
  static constexpr std::size_t kLargest = 512;

  /// A command that joins no graph makes a batch by itself.
  void add(Node& node, More more = More::no);

  /// Makes a batch of whatever has gathered, at a place that the program has chosen.
  void cut();
  /// The same at a place that timing has chosen. The cuts after it fall where they would have.
  void spill() { make_batch(gathered()); }

  /// The device may be idle from here on.
  void restart() { stage_ = length_ = burst_ = 0; }
  /// The same where the thread waits. If it queued only a few commands since the last restart, and
  /// did so `quickly`, the next few are expected to end in a wait too, and go as one batch.
  void restart_at_wait(bool quickly);
  /// The thread has paused, so the next first command goes at once.
  void expect_no_wait() { expects_wait_ = false; }

  [[nodiscard]] bool expects_wait() const { return expects_wait_; }
  [[nodiscard]] bool is_fresh() const { return burst_ == 0; }
  [[nodiscard]] std::size_t gathered() const { return nodes_.size() - open_; }
  [[nodiscard]] bool has_batch() const { return !batches_.empty(); }

  /// The highest priority of a batch since there last were none.
  [[nodiscard]] std::optional<driver::Priority> waiting_priority() const {
    return has_batch() ? std::optional{highest_} : std::nullopt;
  }

  /// The oldest batch. It stays valid until the next call of `add`.
  [[nodiscard]] Batch take();

 private:
  void make_batch(std::size_t count);
  void cut_by_content();

  std::vector<Node*> nodes_;
  /// Nodes before `taken_` are gone, and those from `open_` on are in no batch yet.
  std::size_t taken_ = 0;
  std::size_t open_ = 0;
  std::deque<std::size_t> batches_;
  /// No batch is more urgent than this.
  driver::Priority highest_{};
  std::size_t stage_ = 0;
  /// The kernels since the last cut, spilled ones included.
  std::size_t length_ = 0;
  /// The commands since the last restart.
  std::size_t burst_ = 0;
  bool expects_wait_ = false;
  driver::Priority priority_{};
  bool is_blocking_ = false;
  std::array<std::uint64_t, kLargest> signatures_{};
  std::uint64_t ready_count_ = 0;
};

}  // namespace funnel::schedule
