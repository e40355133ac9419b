#include "schedule/lane.hpp"

#include <algorithm>
#include <mutex>

#include "schedule/observed.hpp"
#include "schedule/turn_order.hpp"
#include "support/backoff.hpp"

namespace funnel::schedule {
namespace {

/// Stock has this many threads for target tasks, and so at most this many kernels in flight.
constexpr std::size_t kMostPrinters = 8;
/// Another thread may be about to give memory back, so a launch on a full device is tried for this
/// long.
constexpr std::chrono::milliseconds kPatienceWhenFull{1000};

/// A staged copy back lands only after its stream has moved on, so the device must not reach that
/// host memory by itself until then.
bool races_with_landing(const Node& node, const Node& predecessor) {
  return node.transfer->route == memory::Route::pinned && predecessor.transfer &&
         predecessor.transfer->must_land() &&
         predecessor.transfer->host.overlaps(node.transfer->host);
}

}  // namespace

Lane::Lane(Device& device, Pump& pump)
    : device_{&device},
      pump_{&pump},
      streams_{device.streams},
      submitter_{device.context, ring_, streams_, counters_,
                 [this](const Topology& topology) { borrow_graphs(topology); }} {}

Point Lane::enqueue(Command&& command, std::span<const Point> predecessors,
                    const Precedence& precedence, More more) {
  check_owner();
  const auto [arrival, pause] = pacer_.arrive();
  const bool full = next() - progress_.retired.load(std::memory_order_acquire) == Ring::kCapacity;
  if (full) make_room();
  const bool contended = !lock_.try_lock();
  if (contended) lock_.lock();
  const std::lock_guard guard{lock_, std::adopt_lock};

  const bool may_allocate = ring_.starts_chunk();
  Node& node = ring_.push();
  fill(node, std::move(command));
  node.priority = precedence.priority;
  node.is_blocking = precedence.is_blocking;
  if (!node.is_blocking) tasks_end_ = next();
  if (observe::is_on()) [[unlikely]]
    note_queued(node);
  if (progress_.promised.load(std::memory_order_relaxed) < next()) promise(0);
  link(node, predecessors);
  pacer_.pace(window_, pause, node.serial);
  if (ring_.begin() == node.serial && window_.is_fresh()) burst_began_at_ = arrival;
  // The copier starts only when the predecessors have finished, so they must be on their way.
  if (node.is_bulk()) window_.cut();
  if (precedence.turn_order != nullptr) [[unlikely]] {
    ++node.obstacles;
    ++unadmitted_;
    precedence.turn_order->add(precedence.turn, {this, node.serial});
    pump_->serve(*precedence.turn_order);
  }
  if (node.obstacles == 0) release(node, more);

  // Most commands only join an open window, which changes nothing else and takes no time.
  if (full || contended || may_allocate || node.obstacles != 0 || window_.gathered() <= 1 ||
      window_.has_batch()) {
    dispatch();
    pacer_.note_activity();
  } else {
    pacer_.note_activity(arrival);
  }
  return {this, node.serial};
}

void Lane::fill(Node& node, Command&& command) {
  if (auto* const kernel = std::get_if<KernelLaunch>(&command)) [[likely]] {
    node.kind = Node::Kind::kernel;
    node.kernel = std::move(*kernel);
  } else if (const auto* const upload = std::get_if<InlineUpload>(&command)) {
    node.kind = Node::Kind::inline_upload;
    node.kernel = device_->copy_kernels.launch_for(*upload);
  } else if (const auto* const words = std::get_if<WordStores>(&command)) {
    node.kind = Node::Kind::word_stores;
    node.kernel = device_->copy_kernels.launch_for(*words);
  } else if (const auto* const meeting = std::get_if<Meeting>(&command)) {
    node.kind = Node::Kind::meeting;
    node.foreign = meeting->stream;
    node.after_meeting = node.serial + 1;
    has_met_ = true;
  } else {
    node.transfer = std::move(std::get<TransferCommand>(command));
    node.kind =
        node.transfer->route == memory::Route::bulk ? Node::Kind::bulk_copy : Node::Kind::copy;
    if (auto launch = device_->copy_kernels.launch_for(*node.transfer)) {
      node.kind = Node::Kind::small_copy;
      node.kernel = std::move(*launch);
    }
  }
}

// The journal counts a command's bytes for the construct that queued it.
bool Lane::is_extensible(Serial upload) const {
  check_lock();
  return upload >= ring_.begin() && ring_[upload].state != Node::State::submitted &&
         !observe::is_on();
}

bool Lane::can_extend_upload(Serial upload) {
  const std::unique_lock guard{lock_, std::try_to_lock};
  return guard && is_extensible(upload);
}

bool Lane::extend_upload(Serial upload, const InlineUpload& more) {
  check_owner();
  const std::unique_lock guard{lock_, std::try_to_lock};
  if (!guard || !is_extensible(upload)) return false;
  device_->copy_kernels.extend(ring_[upload].kernel.launch, more);
  return true;
}

bool Lane::wait_for_submission(Serial serial) {
  check_owner();
  bool was_held = false;
  wait_until([&] {
    // In master-only mode the pump needs the lock for this.
    if (waiting_priority() && !was_held) return false;
    const std::lock_guard guard{lock_};
    const Node* const node = ring_.unfinished(serial);
    if (node == nullptr || node->state == Node::State::submitted) return true;
    was_held |= node->state == Node::State::held;
    window_.cut();
    advance();
    return false;
  });
  pacer_.note_activity();
  return was_held;
}

bool Lane::follows_meeting(Serial serial) {
  if (!has_met_) return false;
  const std::lock_guard guard{lock_};
  if (serial >= ring_.end()) return true;
  const Node* const node = ring_.unfinished(serial);
  return node != nullptr && node->after_meeting > ring_.begin();
}

void Lane::make_room() {
  {
    const std::lock_guard guard{lock_};
    counters_.add_slowdown(Counter::full_lane_waits);
  }
  wait_until([this] {
    const std::lock_guard guard{lock_};
    pacer_.note_activity();
    if (!watches_.empty()) window_.cut();
    advance();
    return ring_.end() - ring_.begin() < Ring::kCapacity;
  });
}

// The device orders a node after the predecessors in its own lane. Anything else holds the node on
// the host: the copier works off the streams, and another lane's streams are not ours to touch.
void Lane::link(Node& node, std::span<const Point> predecessors) {
  check_lock();
  for (const Point point : predecessors) {
    if (point.lane != this) {
      if (point.lane->has_met_ && !has_retired(point)) {
        node.after_meeting = node.serial + 1;
        has_met_ = true;
      }
      if (!has_finished(point)) watch(node, point);
      continue;
    }
    Node* const predecessor = ring_.unfinished(point.serial);
    if (predecessor == nullptr) continue;
    node.after_meeting = std::max(node.after_meeting, predecessor->after_meeting);
    node.after_printer = std::max(node.after_printer, predecessor->after_printer);
    if (node.is_bulk() || predecessor->is_bulk() ||
        (node.transfer && races_with_landing(node, *predecessor))) {
      watch(node, point);
      continue;
    }
    if (std::exchange(predecessor->last_successor, node.serial) == node.serial) continue;
    node.predecessors.push_back(point.serial);
    if (predecessor->state == Node::State::held) {
      predecessor->followers.push_back(node.serial);
      ++node.obstacles;
    }
  }
  if (node.kind == Node::Kind::kernel && node.kernel.kernel->output() == Kernel::Output::prints)
      [[unlikely]] {
    hold_for_output(node);
  }
}

// The device's printf buffer overwrites its oldest lines, and only the host empties it, when it
// sees a kernel finish. So no more kernels may print into it meanwhile than could under stock.
void Lane::hold_for_output(Node& node) {
  const Serial after_ancestor = std::exchange(node.after_printer, node.serial + 1);
  if (after_ancestor > ring_.begin()) watch(node, {this, after_ancestor - 1});
  printers_.push_back(node.serial);
  if (printers_.size() <= kMostPrinters) return;
  const Node* const oldest = ring_.unfinished(printers_.front());
  printers_.pop_front();
  // One that waits for an interop stream or for a turn may be waiting for this kernel.
  if (oldest != nullptr && oldest->serial >= after_ancestor &&
      oldest->after_meeting <= ring_.begin() && unadmitted_ == 0) {
    watch(node, {this, oldest->serial});
  }
}

void Lane::watch(Node& node, Point awaited) {
  watches_.push_back({awaited, node.serial});
  ++node.obstacles;
}

void Lane::release(Node& first, More more) {
  check_lock();
  if (first.followers.empty() && !first.is_bulk()) [[likely]] {
    window_.add(first, more);
    return;
  }
  // The oldest goes first, so that released work keeps the program's order and its shapes recur.
  std::vector<Serial> free{first.serial};
  while (!free.empty()) {
    std::ranges::pop_heap(free, std::greater{});
    Node& node = ring_[free.back()];
    free.pop_back();
    if (node.is_bulk()) {
      node.state = Node::State::copying;
      copying_.push_back(&node);
      device_->copier.start(*node.transfer);
    } else {
      window_.add(node);
    }
    for (const Serial follower : node.followers) {
      if (--ring_[follower].obstacles != 0) continue;
      free.push_back(follower);
      std::ranges::push_heap(free, std::greater{});
    }
    node.followers.clear();
  }
}

// Ends every change to the lane: submits the batches, or leaves them and all else to the pump.
void Lane::dispatch() {
  check_lock();
  if (!pump_->submits()) {
    while (window_.has_batch()) submit_batch();
  }
  waiting_priority_.store(window_.waiting_priority(), std::memory_order_relaxed);
  const bool waits =
      !watches_.empty() || !transfers_.empty() || !copying_.empty() || demanded_ > ring_.begin();
  waits_on_host_.store(waits, std::memory_order_relaxed);
  const bool needed = window_.gathered() != 0 || window_.has_batch() || waits || unadmitted_ != 0;
  if (needed == needs_attention_.load(std::memory_order_relaxed)) return;
  needs_attention_ = needed;
  if (needed) pump_->wake();
}

void Lane::submit_batch() {
  check_lock();
  Batch batch = window_.take();
  // After a failure, other threads go on until it has been reported. Nothing may follow the batch.
  if (pump_->is_halted() || std::exchange(failed_, true)) return;
  const driver::Context::Current current{device_->context};
  std::optional<Ticks::time_point> full_since;
  while (true) {
    try {
      submitter_.submit(batch, transfers_);
      break;
    } catch (const driver::DeviceFull&) {
      const auto rest = std::ranges::find(batch, Node::State::ready, &Node::state);
      note_transfers({batch.begin(), rest});
      batch = {rest, batch.end()};
      if (batch.empty()) throw;
      if (free_device_memory()) continue;
      if (!full_since) full_since = Ticks::now();
      if (Ticks::now() - *full_since > kPatienceWhenFull) throw;
      std::this_thread::sleep_for(kPatienceWhenFull / 100);
    }
  }
  failed_ = false;
  note_transfers(batch);
}

void Lane::note_transfers(Batch submitted) {
  for (Node* node : submitted) {
    if (node->kind != Node::Kind::kernel && node->transfer) transfers_.push_back(node);
  }
}

// Freed blocks may be waiting for work that is on the device, or with the copier. A barred stream
// may be waiting for the calling thread, so then no memory can be had.
bool Lane::free_device_memory() {
  if (device_->context.bars() != 0) return false;
  for (const Node* node : copying_) wait_until([node] { return node->transfer->remaining == 0; });
  device_->context.synchronize();
  settle();
  pump_->for_each_lane([this](Lane& other) {
    if (&other != this) std::ignore = has_finished({&other, other.progress_.retired});
  });
  return device_->memory.make_room();
}

// The thread that takes a `single` construct changes from one region to the next. A lane that has
// worked during this burst is a neighbour instead, and needs its graphs.
void Lane::borrow_graphs(const Topology& topology) {
  bool found = false;
  pump_->for_each_lane([&](Lane& other) {
    if (found || &other == this || other.device_ != device_ ||
        other.progress_.retired != other.progress_.promised ||
        other.pacer_.active_at() > burst_began_at_) {
      return;
    }
    const std::unique_lock guard{other.lock_, std::try_to_lock};
    found = guard && other.ring_.empty() &&
            submitter_.graphs().take_over(other.submitter_.graphs(), topology);
  });
}

void Lane::submit_next() {
  const std::unique_lock guard{lock_, std::try_to_lock};
  if (guard && window_.has_batch()) {
    submit_batch();
    dispatch();
    // The lane's thread may have been waiting for the lock, not computing.
    pacer_.note_activity();
  }
}

void Lane::admit(std::span<const Serial> serials) {
  const std::lock_guard guard{lock_};
  unadmitted_ -= serials.size();
  for (const Serial serial : serials) {
    if (Node& node = ring_[serial]; --node.obstacles == 0) release(node);
  }
  window_.cut();
  while (window_.has_batch()) submit_batch();
  dispatch();
}

void Lane::flush() {
  const std::lock_guard guard{lock_};
  window_.cut();
  pacer_.end_burst(window_);
  dispatch();
}

void Lane::flush_if_quiet(Ticks::duration quiet) {
  if (quiet_for() < quiet) return;
  const std::unique_lock guard{lock_, std::try_to_lock};
  if (!guard || window_.gathered() == 0 || quiet_for() < quiet) return;
  window_.spill();
  dispatch();
}

// A node counts as finished only when the copies back of all its ancestors have landed. Polling
// until a whole round brings no news makes sure that every such copy has been seen to arrive.
void Lane::settle() {
  check_lock();
  if (ring_.empty() || pump_->is_halted()) return;
  const driver::Context::Current current{device_->context};
  while (streams_.poll() && !transfers_.empty()) {
  }
  std::erase_if(transfers_, [](Node* node) {
    if (!node->position.reached()) return false;
    if (node->transfer->must_land()) node->transfer->land_once();
    ++memory::finished_transfers;
    node->transfer.reset();
    return true;
  });
  streams_.settle();
  std::erase_if(copying_, [](Node* node) {
    if (node->transfer->remaining != 0) return false;
    ++memory::finished_transfers;
    node->transfer.reset();
    node->state = Node::State::copied;
    return true;
  });

  const Serial before = ring_.begin();
  ring_.retire_finished();
  if (ring_.begin() == before) return;
  progress_.retired = ring_.begin();
  if (ring_.empty()) streams_.shrink();
}

void Lane::advance() {
  settle();
  bool released = false;
  std::erase_if(watches_, [&](const Watch& watch) {
    if (!has_finished(watch.awaited)) return false;
    if (Node& node = ring_[watch.node]; --node.obstacles == 0) {
      release(node);
      released = true;
    }
    return true;
  });
  if (released) window_.cut();
  dispatch();
}

// Two lanes may watch each other, so the other's lock is only ever tried.
bool Lane::has_finished(Point point) {
  if (has_retired(point)) return true;
  Lane& lane = *point.lane;
  if (&lane == this) return ring_.unfinished(point.serial) == nullptr;
  const std::unique_lock guard{lane.lock_, std::try_to_lock};
  if (!guard || point.serial >= lane.ring_.end()) return false;
  const Node* const node = lane.ring_.unfinished(point.serial);
  if (node == nullptr) return true;
  if (node->state == Node::State::held) return false;
  if (node->state == Node::State::ready) lane.window_.cut();
  lane.settle();
  lane.dispatch();
  return lane.ring_.unfinished(point.serial) == nullptr;
}

bool Lane::finished(Serial first, Serial end) {
  if (end <= progress_.retired.load(std::memory_order_acquire)) return true;
  const std::unique_lock guard{lock_, std::try_to_lock};
  if (!guard) return false;
  advance();
  if (end > ring_.end()) return false;
  if (ring_.unfinished(end - 1) != nullptr) return false;
  for (Serial serial = std::max(first, ring_.begin()); serial < end; serial += ring_[serial].run) {
    if (!ring_[serial].finished()) return false;
  }
  return true;
}

void Lane::tend() {
  if (!waits_on_host_.load(std::memory_order_relaxed)) return;
  const std::unique_lock guard{lock_, std::try_to_lock};
  if (!guard) return;
  demanded_ = std::min(demanded_, progress_.promised.load());
  advance();
}

void Lane::demand_drain() {
  const std::lock_guard guard{lock_};
  demanded_ = progress_.promised;
  dispatch();
}

void Lane::forget_graphs() {
  const std::lock_guard guard{lock_};
  const driver::Context::Current current{device_->context};
  submitter_.graphs().clear();
}

void Lane::wait_until_unused() { const std::lock_guard guard{lock_}; }

void Lane::for_unfinished_kernels(const std::function<void(Point, const KernelLaunch&)>& visit) {
  const std::lock_guard guard{lock_};
  for (Serial serial = ring_.begin(); serial != ring_.end(); ++serial) {
    const Node& node = ring_[serial];
    if (!node.finished() && node.kind == Node::Kind::kernel) {
      visit({this, serial}, node.kernel);
    }
  }
}

}  // namespace funnel::schedule
