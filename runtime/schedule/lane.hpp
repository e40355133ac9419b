// One thread's queue of commands for one device.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "schedule/command.hpp"
#include "schedule/device.hpp"
#include "schedule/pacer.hpp"
#include "schedule/ring.hpp"
#include "schedule/streams.hpp"
#include "schedule/submitter.hpp"
#include "schedule/window.hpp"
#include "support/counters.hpp"
#include "support/locks.hpp"
#include "support/progress.hpp"
#include "support/ticks.hpp"

namespace funnel::schedule {

/// A command only ever waits for commands that were promised before it, and never for a host task.
/// So every wait for a lane ends, whatever the waiting thread holds up meanwhile.
///
/// Only the lane's own thread adds commands. Any thread may move them along: the owner, the pump,
/// or one that waits for them. The lane's lock keeps those apart.
class Lane {
 public:
  Lane(Device& device, Pump& pump);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const Progress& progress() const { return progress_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }

  // For the lane's own thread.

  /// The serial that the next command gets.
  [[nodiscard]] Serial next() const { return ring_.end(); }
  /// Announces this many commands, in place of any earlier promise. Use capture::Reservation.
  void promise(Serial count) {
    check_owner();
    progress_.promised = next() + count;
  }
  [[nodiscard]] bool has_open_promise() const {
    return progress_.promised.load(std::memory_order_relaxed) > next();
  }
  /// Waits only while the lane is full.
  Point enqueue(Command&& command, std::span<const Point> predecessors,
                const Precedence& precedence = {}, More more = More::no);
  /// Whether this inline upload has yet to go to the device. It may go at any moment.
  [[nodiscard]] bool can_extend_upload(Serial upload);
  /// If so, has it write these bytes too, which lie behind its own, and zeros in between. It never
  /// waits for the lock, so the caller may hold any other.
  [[nodiscard]] bool extend_upload(Serial upload, const InlineUpload& more);
  /// Whether a command that is not a blocking construct's may be unfinished.
  [[nodiscard]] bool may_have_tasks() const { return progress_.retired < tasks_end_; }
  /// Waits until the command is on its stream. Returns whether it was held for something first.
  bool wait_for_submission(Serial serial);
  /// The thread is ending. The next one that adds a command becomes the lane's own.
  void disown() { owner_ = nullptr; }

  // For any thread.

  /// Whether work on a stream of the program's may still come before the command.
  [[nodiscard]] bool follows_meeting(Serial serial);
  /// How long ago the last command came.
  [[nodiscard]] Ticks::duration quiet_for() const { return pacer_.quiet_for(); }
  /// Sends what has gathered on its way.
  void flush();
  /// The same if no command has come for this long, and unless the lane is in use.
  void flush_if_quiet(Ticks::duration quiet);
  /// Looks at the device, and says whether these commands and all that they depend on have
  /// finished. It never blocks, so it may say no while another thread works on the lane.
  [[nodiscard]] bool finished(Serial first, Serial end);
  /// Makes the pump see to it that everything promised so far retires.
  void demand_drain();
  /// Call before kernels are unloaded: others may get their handles.
  void forget_graphs();
  /// Returns when no thread is at work on the lane.
  void wait_until_unused();
  /// Calls `visit` for each kernel that may not have finished.
  void for_unfinished_kernels(const std::function<void(Point, const KernelLaunch&)>& visit);

  // For the pump.

  [[nodiscard]] bool needs_attention() const { return needs_attention_.load(); }
  /// Does the work that waits for the device or for the copier.
  void tend();
  /// The highest priority among the batches that wait to be submitted, if any do.
  [[nodiscard]] std::optional<driver::Priority> waiting_priority() const {
    return waiting_priority_.load(std::memory_order_relaxed);
  }
  /// Submits one of them, unless the lane is in use.
  void submit_next();
  /// Submits commands whose turn has come, as far as nothing else holds them.
  void admit(std::span<const Serial> serials);

 private:
  /// A held node that waits for a command to finish.
  struct Watch {
    Point awaited;
    Serial node;
  };

  void check_owner() {
    if (kChecksRules && owner_ == nullptr) owner_ = &this_thread;
    FUNNEL_CHECK(owner_ == &this_thread, "only a lane's own thread adds commands to it");
  }
  void check_lock() const { FUNNEL_CHECK(lock_.is_mine(), "a lane changes only under its lock"); }

  [[nodiscard]] bool is_extensible(Serial upload) const;
  void make_room();
  void fill(Node& node, Command&& command);
  void link(Node& node, std::span<const Point> predecessors);
  void hold_for_output(Node& node);
  void watch(Node& node, Point awaited);
  void release(Node& first, More more = More::no);
  void dispatch();
  void submit_batch();
  void note_transfers(Batch submitted);
  [[nodiscard]] bool free_device_memory();
  void borrow_graphs(const Topology& topology);
  void settle();
  void advance();
  [[nodiscard]] bool has_finished(Point point);

  Progress progress_;
  Pacer pacer_;
  std::atomic<bool> needs_attention_ = false;
  std::atomic<bool> waits_on_host_ = false;
  std::atomic<bool> has_met_ = false;
  std::atomic<std::optional<driver::Priority>> waiting_priority_{};

  Device* device_;
  Pump* pump_;

  /// It is kept only in builds that check rules.
  const ThreadState* owner_ = nullptr;

  SpinLock lock_{LockLevel::lane};
  Counters counters_;
  Ring ring_;
  Window window_;
  StreamSet streams_;
  Submitter submitter_;
  std::vector<Watch> watches_;
  /// Transfers on streams, in the order of their submission, and those with the copier.
  std::vector<Node*> transfers_;
  std::vector<Node*> copying_;
  /// The latest kernels that fill the device's printf buffer, the oldest first.
  std::deque<Serial> printers_;
  /// Commands that wait for their turn.
  std::size_t unadmitted_ = 0;
  /// One past the last command that was not a blocking construct's.
  Serial tasks_end_ = 0;
  Serial demanded_ = 0;
  bool failed_ = false;
  Ticks::time_point burst_began_at_;
};

/// Whether the point is known to have finished, without a look at the device.
[[nodiscard]] inline bool has_retired(Point point) {
  return point.serial < point.lane->progress().retired.load(std::memory_order_acquire);
}

}  // namespace funnel::schedule
