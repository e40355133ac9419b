#include "order/blocking.hpp"

#include <algorithm>
#include <optional>

#include "order/precedence.hpp"

namespace funnel::order {
namespace {

using schedule::EarlyWork;

/// A construct without commands adds nothing to early work. But it may have found data that a task
/// or another thread is still uploading, and the program may next reach that through a pointer.
void wait_for_found_data(HostThread& self, capture::Chain& chain, llvm::DeviceNumber device) {
  const auto is_early_work = [&](schedule::Point point) {
    return point == chain.early_work ||
           (point.lane == self.offloader.lane_on(device) && chain.follows_all_of(*point.lane));
  };
  if (std::ranges::all_of(chain.tail, is_early_work)) [[likely]]
    return;
  chain.tail.erase(std::ranges::remove_if(chain.tail, is_early_work).begin(), chain.tail.end());
  self.counters.add_slowdown(Counter::upload_waits);
  chain.wait();
}

/// Makes the chain's commands early work, or returns why they cannot be.
std::optional<Counter> join_early_work(HostThread& self, capture::Chain& chain,
                                       llvm::DeviceNumber device, EarlyWork::Mark followed) {
  if (self.offloader.needs_relief()) return Counter::blocked_by_freed_memory;
  // The tail is empty if the construct has waited for its commands, as one that loads an image
  // does.
  if (chain.lane() == nullptr || chain.tail.empty()) {
    wait_for_found_data(self, chain, device);
  } else if (!self.threads.platform.early_work.extend(followed, chain.tail.front())) {
    return Counter::blocked_by_threads;
  }
  if (self.threads.early_return.has_other_cuda()) return Counter::blocked_by_other_cuda;
  return std::nullopt;
}

}  // namespace

// The `taskwait depend` that clang puts before the construct has met its `depend` clauses.
bool run_blocking(HostThread& self, const llvm::Construct& construct) {
  EarlyReturn& rules = self.threads.early_return;
  EarlyWork& early_work = self.threads.platform.early_work;
  self.counters.add(Counter::blocking_constructs);
  std::optional<Counter> reason = rules.reason_in_process(self);

  schedule::Precedence precedence = current_precedence(llvm::calling_thread());
  precedence.is_blocking = true;
  capture::Chain chain{precedence};
  chain.may_return_early = !reason;
  const EarlyWork::Mark followed = early_work.mark();
  chain.early_work = early_work.point_of(followed);
  if (chain.early_work) chain.tail.push_back(*chain.early_work);

  const capture::Effects effects = self.offloader.run(construct, chain);
  if (effects.falls_back && chain.lane() == nullptr) return false;
  if (effects.exposes_device_address) rules.note_address_region(construct.kind);
  if (reason == Counter::blocked_by_threads && chain.early_work &&
      chain.early_work->lane != self.offloader.lane_on(construct.device)) {
    rules.sole_thread.note_lost_overlap();
  }

  if (!reason) reason = rules.reason_in_construct(construct, effects);
  if (!reason) reason = join_early_work(self, chain, construct.device, followed);
  if (reason) {
    self.counters.add_slowdown(*reason);
    const SoleThread::Waiting waiting{rules.sole_thread};
    self.offloader.complete(chain);
  } else {
    self.counters.add(Counter::early_returns);
    if (chain.last_host_read) {
      self.counters.add_slowdown(Counter::upload_waits);
      schedule::wait_for({&*chain.last_host_read, 1});
    }
  }
  return !effects.falls_back;
}

}  // namespace funnel::order
