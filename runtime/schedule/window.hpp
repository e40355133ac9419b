// Cuts the stream of ready commands into batches that recur when the program does.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "schedule/ring.hpp"

namespace funnel::schedule {

/// After a restart the batches grow from one command, so that an idle device starts at once. At
/// full size a batch ends where its content says, so that a loop is cut at the same phase each
/// time, whatever its period.
class Window {
 public:
  static constexpr std::size_t kLargest = 512;

  /// A transfer makes a batch by itself.
  void add(Node& node);

  /// Makes a batch of whatever has gathered, at a place that the program has chosen.
  void cut();
  /// The same at a place that timing has chosen. The cuts after it fall where they would have.
  void spill() { make_batch(gathered()); }

  /// The device may be idle from here on.
  void restart() { stage_ = length_ = 0; }

  [[nodiscard]] bool is_fresh() const { return stage_ == 0; }
  [[nodiscard]] std::size_t gathered() const { return nodes_.size() - open_; }
  [[nodiscard]] bool has_batch() const { return !batches_.empty(); }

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
  std::size_t stage_ = 0;
  /// The kernels since the last cut, spilled ones included.
  std::size_t length_ = 0;
  std::array<std::uint64_t, kLargest> signatures_{};
  std::uint64_t rank_ = 0;
};

}  // namespace funnel::schedule
