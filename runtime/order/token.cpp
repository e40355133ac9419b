#include "order/token.hpp"

#include <algorithm>
#include <mutex>
#include <thread>

#include "order/host_thread.hpp"
#include "order/libomp_task.hpp"

namespace funnel::order {
namespace {

using abi::llvm;
using std::chrono::microseconds;

/// Each look at a lane takes cache lines from its producer, so looks grow rare while that is busy.
/// A token never cuts another thread's window: the pump does that, later.
constexpr microseconds kQuiet{4};
constexpr microseconds kBetweenLooks{2};
constexpr microseconds kMostBetweenLooks{32};
constexpr microseconds kBetweenPollsOfBusyLanes{500};
constexpr std::chrono::milliseconds kLongWait{20};
constexpr int kMostNested = 64;

constinit thread_local int nested_tokens = 0;
/// The token that this thread is handing back to libomp, until libomp runs it at once instead.
constinit thread_local const abi::Task* requeued = nullptr;

class Token {
 public:
  Token(std::shared_ptr<Burst> burst, bool gives_way)
      : burst_{std::move(burst)}, gives_way_{gives_way} {}
  Token(const Token&) = delete;
  Token& operator=(const Token&) = delete;

  /// Whatever `run` has left undone is waited for here, since cancellation skips only `run`.
  ~Token() {
    guarded([this] {
      flush_own_lanes();
      const schedule::Extent extent = burst_->close();
      wait_until([&] { return is_time_to_look() && has_finished(extent); });
    });
  }

  // It never holds its thread: it looks, lets another task run, and goes back into the queue.
  void run(abi::ThreadId thread, abi::Task* task) {
    if (requeued == task) {
      requeued = nullptr;
      return;
    }
    flush_own_lanes();
    while (gives_way_ && nested_tokens < kMostNested && !has_closed()) {
      ++nested_tokens;
      llvm.taskyield(&abi::kNowhere, thread, 0);
      --nested_tokens;
      rest();
      requeued = task;
      llvm.task(&abi::kNowhere, thread, task);
      // Once it is queued, another thread may be running it.
      if (std::exchange(requeued, nullptr) != nullptr) return;
    }
  }

 private:
  /// A thread that runs a token has come to a wait, so nothing will join its own windows.
  static void flush_own_lanes() {
    if (HostThread* const thread = HostThread::existing()) thread->flush();
  }

  [[nodiscard]] bool is_time_to_look() {
    const auto now = Ticks::now();
    if (now - looked_at_ < between_looks_) return false;
    looked_at_ = now;
    return true;
  }

  [[nodiscard]] bool has_finished(const schedule::Extent& extent) {
    if (extent.has_retired()) return true;
    if (!extent.is_quiet_for(kQuiet)) {
      busy_at_ = looked_at_;
      between_looks_ = std::min<Ticks::duration>(2 * between_looks_, kMostBetweenLooks);
      if (looked_at_ - polled_at_ < kBetweenPollsOfBusyLanes) return false;
    } else {
      between_looks_ =
          std::max<Ticks::duration>(kBetweenLooks, Backoff::pause_after(looked_at_ - busy_at_));
    }
    polled_at_ = looked_at_;
    return extent.finished();
  }

  [[nodiscard]] bool has_closed() {
    if (!is_time_to_look()) return false;
    const schedule::Extent extent = burst_->extent();
    return has_finished(extent) && burst_->close_at(extent);
  }

  void rest() {
    if (nested_tokens != 0) return;
    // The producer may be the other half of this core.
    for (int i = 0; i < 16; ++i) _mm_pause();
    if (++turns_ % 8 != 0) return;
    if (turns_ % 64 == 0 && Ticks::now() - busy_at_ > kLongWait) {
      std::this_thread::sleep_for(microseconds{100});
    } else {
      std::this_thread::yield();
    }
  }

  std::shared_ptr<Burst> burst_;
  bool gives_way_;
  unsigned turns_ = 0;
  Ticks::duration between_looks_ = kBetweenLooks;
  Ticks::time_point looked_at_{};
  Ticks::time_point polled_at_ = Ticks::now();
  Ticks::time_point busy_at_ = polled_at_;
};

}  // namespace

bool Burst::add(const capture::Chain& chain) {
  const std::lock_guard guard{lock_};
  if (open_) chain.add_to(extent_);
  return open_;
}

schedule::Extent Burst::extent() {
  const std::lock_guard guard{lock_};
  return extent_;
}

bool Burst::close_at(const schedule::Extent& seen) {
  const std::lock_guard guard{lock_};
  if (extent_ != seen) return false;
  extent_.clear();
  open_ = false;
  return true;
}

schedule::Extent Burst::close() {
  const std::lock_guard guard{lock_};
  open_ = false;
  return extent_;
}

std::shared_ptr<Burst> start_burst(const abi::Ident* site, abi::ThreadId thread,
                                   const capture::Chain& chain, bool gives_way) {
  auto burst = std::make_shared<Burst>();
  std::ignore = burst->add(chain);
  // As a grandchild the token does not hold up `taskwait`, which waits for the device directly. It
  // also keeps the parent's identity from being reused. Only an untied task can give way.
  const InnerTask child{site, thread};
  const auto flags = gives_way ? abi::TaskFlags::untied : abi::TaskFlags::tied;
  llvm.task(site, thread, make_task<Token>(site, thread, flags, burst, gives_way));
  return burst;
}

}  // namespace funnel::order
