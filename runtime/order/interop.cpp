#include "order/interop.hpp"

#include <vector>

#include "order/precedence.hpp"
#include "order/tasks/host_tasks.hpp"
#include "order/tasks/submit.hpp"
#include "order/waits/waits.hpp"

namespace funnel::order {
namespace {

using schedule::ForeignStream;

/// Runs other tasks meanwhile if the stream is barred: the one that lifts the bar may be among
/// them.
void wait_for_mark(const ForeignStream& stream, const driver::Event& mark, llvm::ThreadId thread) {
  wait_until([&] {
    if (stream.context().reached(mark.get())) return true;
    if (stream.is_barred()) llvm::yield(thread);
    return false;
  });
}

/// The construct as a host task. The stream is barred until it has run. The task is always tied: it
/// yields, and a later one on top of it would wait for its bar.
class Lifter {
 public:
  explicit Lifter(std::shared_ptr<ForeignStream> stream)
      : stream_{std::move(stream)}, bar_{stream_->bar()} {}
  ~Lifter() { stream_->lift(bar_); }
  Lifter(const Lifter&) = delete;
  Lifter& operator=(const Lifter&) = delete;

  void run(llvm::ThreadId thread, llvm::Task& /*self*/) const {
    wait_for_mark(*stream_, bar_.earlier_work, thread);
  }

 private:
  std::shared_ptr<ForeignStream> stream_;
  ForeignStream::Bar bar_;
};

void meet_on_host(const llvm::Creation& creation, const std::shared_ptr<ForeignStream>& stream) {
  std::vector dependences(creation.dependences.begin(), creation.dependences.end());
  dependences.push_back(llvm::Dependence::inout(stream->address()));
  submit_host_task(
      {creation.site, creation.thread, dependences},
      make_task<Lifter>(creation.site, creation.thread, llvm::TaskFlags::tied, stream));
}

}  // namespace

Interop* Interop::from(omp_interop_t handle) {
  if (handle == omp_interop_none) return nullptr;
  auto* const interop = static_cast<Interop*>(handle);
  return interop->is_funnels() ? interop : nullptr;
}

const std::shared_ptr<ForeignStream>& Interop::stream() {
  std::call_once(has_stream_, [this] { stream_ = device_->foreign_streams.take(priority_); });
  return stream_;
}

// A barred stream is a last resort. A library that loads a kernel or frees memory waits for every
// stream and holds up all launches meanwhile, so a predecessor that needs the device would hang.
// The thread waits for host predecessors instead, unless they may be waiting for it.
void meet(HostThread& self, const llvm::Creation& creation, Interop& interop, bool nowait) {
  const llvm::ThreadId thread = creation.thread;
  const auto& stream = interop.stream();
  schedule::EarlyWork& early_work = self.threads.platform.early_work;
  self.counters.add(Counter::interop_constructs);
  if (!nowait) {
    early_work.wait();
    self.counters.add_slowdown(Counter::blocking_interops);
    const driver::Event earlier_work = stream->mark();
    wait_for_predecessors(creation);
    wait_for_mark(*stream, earlier_work, thread);
    return;
  }

  const bool is_held = is_behind_host_task(creation);
  if (stream->is_barred() || (is_held && has_unfulfilled_events())) {
    self.counters.add_slowdown(Counter::interop_bars);
    early_work.wait();
    meet_on_host(creation, stream);
    return;
  }
  if (is_held) llvm::wait_for_dependences(creation);

  schedule::Lane& lane = *self.offloader.lane_on(interop.number());
  capture::Chain chain{current_precedence(thread)};
  Parent& parent = self.parents.open(thread);
  parent.table.begin_task(creation.dependences, chain.tail);
  self.follow_early_work(chain);
  chain.append(lane, schedule::Meeting{stream->handle()});
  parent.table.end_task(chain.points());
  if (lane.wait_for_submission(chain.tail.front().serial) || is_held) {
    self.counters.add_slowdown(Counter::interop_waits);
  }
  if (self.threads.synchronous) chain.wait();
  account_for(self, creation, parent, chain);
}

void init_interop(const InteropConstruct& construct, omp_interop_t& variable,
                  llvm::DeviceNumber device) {
  capture::Target* const target =
      construct.threads != nullptr ? construct.threads->platform.target(device) : nullptr;
  variable = target == nullptr
                 ? nullptr
                 : new Interop{target->device, device, Interop::Owner::program,
                               current_precedence(construct.creation.thread).priority};
  use_interop(construct, variable);
}

void use_interop(const InteropConstruct& construct, omp_interop_t object) {
  if (Interop* const interop = Interop::from(object);
      interop != nullptr && construct.threads != nullptr) {
    meet(construct.threads->current(), construct.creation, *interop, construct.nowait);
  } else if (construct.nowait) {
    submit_empty_task(construct.creation);
  } else {
    wait_for_predecessors(construct.creation);
  }
}

void destroy_interop(const InteropConstruct& construct, omp_interop_t& variable) {
  Interop* const interop = Interop::from(std::exchange(variable, nullptr));
  use_interop(construct, interop);
  if (interop != nullptr && interop->owner() == Interop::Owner::program) delete interop;
}

}  // namespace funnel::order
