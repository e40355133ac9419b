// The thread that keeps lanes moving while their own threads do something else.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "memory/pool.hpp"
#include "support/growing_list.hpp"
#include "support/locks.hpp"
#include "support/progress.hpp"

namespace funnel::schedule {

class Lane;
class TurnOrder;
struct Device;

/// Owns the lanes. It sends off the windows of threads that have gone quiet, lands copies, and
/// releases held commands. In master-only mode it also submits every lane's batches, in turns,
/// the most urgent first. While it has nothing else to do, it gives idle device memory back.
/// It starts when a lane first needs it, and sleeps while none does.
class Pump {
 public:
  Pump();
  ~Pump();
  Pump(const Pump&) = delete;
  Pump& operator=(const Pump&) = delete;

  /// Ends the thread and destroys the lanes, which must have drained.
  void stop();

  /// Has the thread and the lanes leave the driver alone from now on. Their commands never finish,
  /// so only `drain` ends its wait. It takes no lock.
  void halt() { is_halted_ = stopping_ = true; }
  /// After `halt`, waits until no thread is in the driver for them.
  void wait_until_unused();

  [[nodiscard]] Lane& add_lane(Device& device);
  void for_each_lane(const std::function<void(Lane&)>& visit) const;

  /// The pool must live until `stop`.
  void add_pool(memory::Pool& pool) { pools_.add(&pool); }
  void for_each_pool(const std::function<void(memory::Pool&)>& visit) const;
  /// These two are Pool's functions of the same names, for every device.
  [[nodiscard]] bool needs_relief() const;
  void relieve() const;

  [[nodiscard]] bool submits() const { return submits_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_halted() const { return is_halted_.load(std::memory_order_relaxed); }
  void set_submits(bool submits) { submits_ = submits; }

  /// Starts the thread ahead of its first use.
  void prepare() { wake(); }

  /// Call after a lane has begun to need attention.
  void wake();

  /// Call after the order has been given a command.
  void serve(TurnOrder& turn_order);

  /// Everything that any lane has promised so far.
  [[nodiscard]] Fence fence() const;
  /// Flushes every lane, and lets it notice what has finished.
  void advance_all() const;
  /// Waits for everything promised so far.
  void drain() const;

 private:
  void end_thread();
  void run();
  [[nodiscard]] bool tend_lanes() const;
  [[nodiscard]] bool submit_in_turns();
  [[nodiscard]] bool serve_turn_orders();
  void sleep_until_needed();

  GrowingList<Lane> lanes_;
  GrowingList<memory::Pool*> pools_;
  std::atomic<bool> is_halted_ = false;
  std::atomic<bool> submits_ = false;
  std::atomic<bool> asleep_ = true;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::condition_variable woken_;
  std::thread thread_;

  SpinLock turn_orders_lock_;
  std::atomic<bool> has_turn_orders_ = false;
  std::vector<std::shared_ptr<TurnOrder>> turn_orders_;
};

}  // namespace funnel::schedule
