#include "order/interop.hpp"

#include <vector>

#include "order/gate.hpp"
#include "order/host_children.hpp"
#include "order/precedence.hpp"
#include "order/submit.hpp"
#include "order/undeferred_detach.hpp"

namespace funnel::order {
namespace {

using abi::llvm;
using schedule::ForeignStream;

/// Runs other tasks meanwhile if the stream is barred: the one that lifts the bar may be among
/// them.
void wait_for_mark(const ForeignStream& stream, const driver::Event& mark, abi::ThreadId thread) {
  wait_until([&] {
    if (stream.context().reached(mark.get())) return true;
    if (stream.is_barred()) llvm.taskyield(&abi::kNowhere, thread, 0);
    return false;
  });
}

/// The construct as a host task. The stream is barred until it has run.
class Lifter {
 public:
  explicit Lifter(std::shared_ptr<ForeignStream> stream)
      : stream_{std::move(stream)}, bar_{stream_->bar()} {}
  ~Lifter() { stream_->lift(bar_); }
  Lifter(const Lifter&) = delete;
  Lifter& operator=(const Lifter&) = delete;

  void run(abi::ThreadId thread, abi::Task* /*self*/) const {
    wait_for_mark(*stream_, bar_.earlier_work, thread);
  }

 private:
  std::shared_ptr<ForeignStream> stream_;
  ForeignStream::Bar bar_;
};

void meet_on_host(const Creation& creation, const std::shared_ptr<ForeignStream>& stream) {
  std::vector dependences(creation.dependences.begin(), creation.dependences.end());
  dependences.push_back(abi::Dependence::inout(stream->address()));
  submit_host_task(
      {creation.site, creation.thread, dependences},
      *make_task<Lifter>(creation.site, creation.thread, abi::TaskFlags::tied, stream));
}

}  // namespace

Interop* Interop::from(omp_interop_t handle) {
  if (handle == omp_interop_none) return nullptr;
  auto* const interop = static_cast<Interop*>(handle);
  return interop->tag_ == &kTag ? interop : nullptr;
}

const std::shared_ptr<ForeignStream>& Interop::stream() {
  std::call_once(has_stream_, [this] { stream_ = device_->foreign_streams.take(priority_); });
  return stream_;
}

// A barred stream is a last resort. A library that loads a kernel or frees memory waits for every
// stream and holds up all launches meanwhile, so a predecessor that needs the device would hang.
// The thread waits for host predecessors instead, unless they may be waiting for it.
void meet(HostThread& self, const Creation& creation, Interop& interop, bool nowait) {
  const auto& [site, thread, dependences] = creation;
  const auto& stream = interop.stream();
  self.counters.add(Counter::interop_constructs);
  if (!nowait) {
    self.counters.add_detour(Counter::blocking_interops);
    const driver::Event earlier_work = stream->mark();
    wait_for_predecessors(creation);
    wait_for_mark(*stream, earlier_work, thread);
    return;
  }

  const bool is_held = HostChildren::of_this_thread().holds_back(site, thread, dependences);
  if (stream->is_barred() || (is_held && has_unfulfilled_events())) {
    self.counters.add_detour(Counter::interop_bars);
    meet_on_host(creation, stream);
    return;
  }
  if (is_held) {
    llvm.taskwait_deps(site, thread, static_cast<std::int32_t>(dependences.size()),
                       dependences.data(), 0, nullptr, 0);
  }

  schedule::Lane& lane = *self.offloader.lane_on(interop.number());
  capture::Chain chain{current_precedence(thread)};
  Scope& scope = self.scopes.open(thread);
  scope.table.begin_task(dependences, chain.tail);
  chain.append(lane, schedule::Meeting{stream->handle()});
  scope.table.end_task(chain.points());
  if (lane.wait_for_submission(chain.tail.front().serial) || is_held) {
    self.counters.add_detour(Counter::interop_waits);
  }
  if (self.threads.synchronous) chain.wait();
  account_for(self, creation, scope, chain);
}

}  // namespace funnel::order
