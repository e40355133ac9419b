#include "order/waits/token.hpp"

#include <algorithm>
#include <mutex>
#include <thread>

#include "order/host_thread.hpp"
#include "order/tasks/libomp_task.hpp"
#include "support/processor.hpp"

namespace funnel::order {
namespace {

using std::chrono::microseconds;

/// A token looks at its lanes from another thread, and each look takes cache lines from their
/// producer. So looks grow rare while the producer is busy. A token never cuts another thread's
/// window: the pump does that, later.
constexpr microseconds kQuiet{4};
constexpr microseconds kBetweenLooks{2};
constexpr microseconds kMostBetweenLooks{32};
constexpr microseconds kBetweenPollsOfBusyLanes{500};
constexpr std::chrono::milliseconds kLongWait{20};
constexpr int kMostNested = 64;

class Token {
 public:
  Token(std::shared_ptr<TokenWork> work, const schedule::Pump* pump, bool gives_way)
      : work_{std::move(work)}, pump_{pump}, gives_way_{gives_way} {}
  Token(const Token&) = delete;
  Token& operator=(const Token&) = delete;

  /// Whatever `run` has left undone is waited for here, since cancellation skips only `run`.
  ~Token() {
    guarded([this] {
      flush_own_lanes();
      const schedule::Extent extent = work_->close();
      wait_until([&] { return is_time_to_look() && has_finished(extent); });
      pump_->relieve();
    });
  }

  /// A token that gives way never holds its thread. It looks at the device, lets another task run,
  /// and hands itself back to libomp. If libomp's queue is full, libomp runs it again at once, from
  /// inside that call. That inner run only clears `requeued_token`, and the loop here goes on.
  void run(llvm::ThreadId thread, llvm::Task& task) {
    if (this_thread.requeued_token == &task) {
      this_thread.requeued_token = nullptr;
      return;
    }
    flush_own_lanes();
    while (gives_way_ && this_thread.yielding_tokens < kMostNested && !has_closed()) {
      ++this_thread.yielding_tokens;
      llvm::yield(thread);
      --this_thread.yielding_tokens;
      rest();
      this_thread.requeued_token = &task;
      llvm::submit(&llvm::kNowhere, thread, task);
      // Once it is queued, another thread may be running it.
      if (std::exchange(this_thread.requeued_token, nullptr) != nullptr) return;
    }
  }

 private:
  /// A thread that runs a token has come to a wait, so nothing will join its own windows.
  static void flush_own_lanes() {
    if (HostThread* const thread = this_thread.host_thread) thread->flush();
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
    const schedule::Extent extent = work_->extent();
    return has_finished(extent) && work_->close_at(extent);
  }

  void rest() {
    if (this_thread.yielding_tokens != 0) return;
    // The producer may be the other half of this core.
    for (int i = 0; i < 16; ++i) processor::relax();
    if (++turns_ % 8 != 0) return;
    if (turns_ % 64 == 0 && Ticks::now() - busy_at_ > kLongWait) {
      std::this_thread::sleep_for(microseconds{100});
    } else {
      give_way();
    }
  }

  std::shared_ptr<TokenWork> work_;
  const schedule::Pump* pump_;
  bool gives_way_;
  unsigned turns_ = 0;
  Ticks::duration between_looks_ = kBetweenLooks;
  Ticks::time_point looked_at_{};
  Ticks::time_point polled_at_ = Ticks::now();
  Ticks::time_point busy_at_ = polled_at_;
};

}  // namespace

bool TokenWork::add(const capture::Chain& chain) {
  const std::lock_guard guard{lock_};
  if (open_) chain.add_to(extent_);
  return open_;
}

schedule::Extent TokenWork::extent() {
  const std::lock_guard guard{lock_};
  return extent_;
}

bool TokenWork::close_at(const schedule::Extent& seen) {
  const std::lock_guard guard{lock_};
  if (extent_ != seen) return false;
  extent_.clear();
  open_ = false;
  return true;
}

schedule::Extent TokenWork::close() {
  const std::lock_guard guard{lock_};
  open_ = false;
  return extent_;
}

std::shared_ptr<TokenWork> submit_token(const llvm::Site* site, llvm::ThreadId thread,
                                        const capture::Chain& chain, bool gives_way) {
  auto work = std::make_shared<TokenWork>();
  std::ignore = work->add(chain);
  // Only an untied task can give way.
  const auto flags = gives_way ? llvm::TaskFlags::untied : tied_or_untied();
  // As a grandchild the token does not hold up `taskwait`, which waits for the device directly. It
  // also keeps the parent's identity from being reused.
  const InnerTask child{site, thread};
  const schedule::Pump& pump = this_thread.host_thread->threads.platform.pump();
  llvm::submit(site, thread, make_task<Token>(site, thread, flags, work, &pump, gives_way));
  return work;
}

}  // namespace funnel::order
