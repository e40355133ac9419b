// A lane's commands from when they are queued until they retire.
#pragma once

#include <boost/container/small_vector.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "driver/activity.hpp"
#include "schedule/command.hpp"
#include "schedule/tracked_stream.hpp"

namespace funnel::schedule {

struct Node {
  enum class State : std::uint8_t {
    held,       ///< Waits for something that only the host can see finish.
    ready,      ///< In the window, or in a batch that waits for its turn.
    submitted,  ///< On a stream, at `position`.
    copying,    ///< With the copier.
    copied,
  };

  enum class Kind : std::uint8_t {
    kernel,
    inline_upload,  ///< Its bytes are in the parameters of its launch.
    word_stores,    ///< The same, but only that launch can carry it out.
    small_copy,     ///< Has a launch too, which takes its place in a graph.
    copy,
    bulk_copy,  ///< The copier's.
    meeting,
  };

  State state = State::held;
  Kind kind = Kind::kernel;
  driver::Priority priority{};
  bool is_blocking = false;
  /// How many things still hold it.
  std::uint32_t obstacles = 0;
  Serial serial = 0;
  /// Its place in the order in which nodes became ready.
  std::uint64_t ready_order = 0;
  Position position;
  /// This many commands, from this one on, finish together. Whoever waits then reads few nodes, and
  /// leaves the rest in their own thread's cache.
  Serial run = 1;
  /// The last node that took this one as a predecessor.
  Serial last_successor = 0;
  /// One past the latest meeting that may be among its ancestors, or is itself.
  Serial after_meeting = 0;
  /// One past the latest kernel of the lane that prints and is among its ancestors, or is itself.
  Serial after_printer = 0;
  /// The predecessors that the device itself orders it after.
  boost::container::small_vector<Serial, 6> predecessors;
  /// Held nodes that wait for this one to become ready.
  std::vector<Serial> followers;
  /// Null but for a copy, and once that has finished.
  TransferCommand transfer;
  /// The stream that a meeting is with.
  CUstream foreign = nullptr;
  KernelLaunch kernel;
  /// Set only while the process is observed.
  Tag tag;

  [[nodiscard]] bool is_bulk() const { return kind == Kind::bulk_copy; }
  /// A copy by itself is left to the copy engines, unless it would take several driver calls.
  [[nodiscard]] bool is_worth_a_graph() const {
    return kind == Kind::kernel || (transfer && !transfer->companions.empty());
  }
  [[nodiscard]] bool joins_graphs() const { return kind <= Kind::small_copy; }

  [[nodiscard]] bool finished() const {
    return state == State::copied || (state == State::submitted && position.settled());
  }
};

class Ring {
 public:
  static constexpr Serial kCapacity = 4096;

  /// The oldest command that has not retired.
  [[nodiscard]] Serial begin() const { return begin_; }
  [[nodiscard]] Serial end() const { return end_; }
  [[nodiscard]] bool empty() const { return begin_ == end_; }

  [[nodiscard]] bool starts_chunk() const { return end_ % kChunk == 0; }

  [[nodiscard]] Node& operator[](Serial serial) const {
    return (*chunks_[serial % kCapacity / kChunk])[serial % kChunk];
  }

  /// Null if the command has finished.
  [[nodiscard]] Node* unfinished(Serial serial) const {
    if (serial < begin_) return nullptr;
    Node& node = (*this)[serial];
    return node.finished() ? nullptr : &node;
  }

  /// The ring must not be full.
  Node& push() {
    auto& chunk = chunks_[end_ % kCapacity / kChunk];
    if (!chunk) chunk = take_chunk();
    Node& node = (*this)[end_];
    node.state = Node::State::held;
    node.serial = node.last_successor = end_++;
    node.run = 1;
    node.after_meeting = node.after_printer = 0;
    node.predecessors.clear();
    return node;
  }

  void retire_finished() {
    Serial chunk = begin_ / kChunk;
    while (!empty() && (*this)[begin_].finished()) begin_ += (*this)[begin_].run;
    for (; chunk < begin_ / kChunk; ++chunk) {
      // In a ring that is nearly full, the newest commands share a chunk with the oldest.
      if (end_ > (chunk * kChunk) + kCapacity) continue;
      spare_.push_back(std::move(chunks_[chunk % chunks_.size()]));
    }
  }

 private:
  static constexpr Serial kChunk = 64;
  using Chunk = std::array<Node, kChunk>;

  /// The chunk that was used last is the likeliest to be in the cache.
  [[nodiscard]] std::unique_ptr<Chunk> take_chunk() {
    if (spare_.empty()) return std::make_unique<Chunk>();
    auto chunk = std::move(spare_.back());
    spare_.pop_back();
    return chunk;
  }

  Serial begin_ = 0;
  Serial end_ = 0;
  std::array<std::unique_ptr<Chunk>, kCapacity / kChunk> chunks_;
  std::vector<std::unique_ptr<Chunk>> spare_;
};

/// Commands that go to the device together: kernels and small copies of one priority, or one of
/// another kind.
using Batch = std::span<Node* const>;

}  // namespace funnel::schedule
