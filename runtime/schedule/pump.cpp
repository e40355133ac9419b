#include "schedule/pump.hpp"

#include <algorithm>
#include <optional>

#include "schedule/lane.hpp"
#include "schedule/turn_order.hpp"
#include "support/backoff.hpp"
#include "support/service_thread.hpp"

namespace funnel::schedule {
namespace {

using std::chrono::microseconds;

constexpr microseconds kTick{40};
/// On a single processor, every tick is taken from the program's time.
constexpr microseconds kSlowTick{500};
/// A lane that gets no command for this long has its window sent off.
constexpr microseconds kQuiet{40};
/// Waking the pump costs a system call, so it stays up this long after its last work.
constexpr microseconds kLinger{2000};
/// In master-only mode every launch waits for the pump, so it spins this long after the last.
constexpr microseconds kSpinning{5000};
/// While a pool has a surplus, the sleeping pump looks at it this often.
constexpr std::chrono::milliseconds kBetweenTendings{10};

}  // namespace

Pump::Pump() = default;

Pump::~Pump() { stop(); }

void Pump::end_thread() {
  {
    const std::lock_guard guard{mutex_};
    stopping_ = true;
  }
  woken_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Pump::stop() {
  end_thread();
  lanes_.clear();
  pools_.clear();
}

void Pump::wait_until_unused() {
  end_thread();
  for_each_lane(&Lane::wait_until_unused);
}

Lane& Pump::add_lane(Device& device) { return lanes_.add(device, *this); }

void Pump::for_each_lane(const std::function<void(Lane&)>& visit) const { lanes_.for_each(visit); }

void Pump::for_each_pool(const std::function<void(memory::Pool&)>& visit) const {
  pools_.for_each([&](memory::Pool* pool) { visit(*pool); });
}

bool Pump::needs_relief() const {
  bool needs = false;
  pools_.for_each([&](memory::Pool* pool) { needs |= pool->needs_relief(); });
  return needs;
}

void Pump::relieve() const {
  if (!is_halted()) pools_.for_each([](memory::Pool* pool) { pool->relieve(); });
}

Fence Pump::fence() const {
  Fence fence;
  for_each_lane([&](const Lane& lane) { fence.include(lane.progress()); });
  return fence;
}

void Pump::advance_all() const {
  for_each_lane([](Lane& lane) {
    lane.flush_if_quiet({});
    std::ignore = lane.finished(0, lane.progress().promised);
  });
}

void Pump::drain() const {
  const Fence everything = fence();
  wait_until([&] {
    advance_all();
    return everything.passed() || is_halted();
  });
}

void Pump::wake() {
  if (!asleep_) return;
  {
    const std::lock_guard guard{mutex_};
    asleep_ = false;
    if (!thread_.joinable() && !stopping_) {
      thread_ = start_service_thread(Service::pump, [this] { run(); });
    }
  }
  woken_.notify_one();
}

void Pump::run() {
  auto needed_at = Ticks::now();
  auto submitted_at = needed_at;
  while (!stopping_) {
    const auto now = Ticks::now();
    follow_binding_now_and_then();
    if (tend_lanes()) needed_at = now;
    if (submit_in_turns()) submitted_at = now;
    if (submits() && now - submitted_at <= kSpinning) {
      while (Ticks::now() - now < kTick / 2) {
        if (submit_in_turns()) {
          submitted_at = now;
        } else {
          give_way();
        }
      }
    } else if (now - needed_at > kLinger) {
      sleep_until_needed();
      needed_at = submitted_at = Ticks::now();
    } else {
      std::this_thread::sleep_for(service_processors() > 1 ? kTick : kSlowTick);
    }
  }
}

bool Pump::tend_lanes() const {
  bool needed = false;
  for_each_lane([&](Lane& lane) {
    if (!lane.needs_attention()) return;
    needed = true;
    lane.flush_if_quiet(kQuiet);
    lane.tend();
  });
  return needed;
}

bool Pump::submit_in_turns() {
  const bool served = has_turn_orders_ && serve_turn_orders();
  std::optional<driver::Priority> most_urgent;
  for_each_lane(
      [&](const Lane& lane) { most_urgent = std::max(most_urgent, lane.waiting_priority()); });
  if (!most_urgent) return served;
  for_each_lane([&](Lane& lane) {
    if (lane.waiting_priority() >= most_urgent) lane.submit_next();
  });
  return true;
}

void Pump::serve(TurnOrder& turn_order) {
  const std::lock_guard guard{turn_orders_lock_};
  auto shared = turn_order.shared_from_this();
  if (std::ranges::find(turn_orders_, shared) == turn_orders_.end())
    turn_orders_.push_back(std::move(shared));
  has_turn_orders_ = true;
}

bool Pump::serve_turn_orders() {
  std::unique_lock guard{turn_orders_lock_};
  const auto turn_orders = std::exchange(turn_orders_, {});
  has_turn_orders_ = false;
  guard.unlock();
  for (const auto& turn_order : turn_orders) {
    if (turn_order->admit()) serve(*turn_order);
  }
  return !turn_orders.empty();
}

// A lane raises its flag and then reads `asleep_`; this does the same the other way round. So it is
// with a pool's surplus.
void Pump::sleep_until_needed() {
  std::unique_lock guard{mutex_};
  asleep_ = true;
  for_each_lane([this](const Lane& lane) {
    if (lane.needs_attention()) asleep_ = false;
  });
  const auto is_needed = [this] { return !asleep_ || stopping_; };
  while (!is_needed()) {
    bool has_surplus = false;
    pools_.for_each([&](const memory::Pool* pool) { has_surplus |= pool->has_surplus(); });
    if (!has_surplus) {
      woken_.wait(guard, is_needed);
    } else if (!woken_.wait_for(guard, kBetweenTendings, is_needed)) {
      guard.unlock();
      for_each_pool(&memory::Pool::tend);
      guard.lock();
    }
  }
}

}  // namespace funnel::schedule
