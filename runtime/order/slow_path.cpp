#include "order/slow_path.hpp"

#include <pthread.h>

#include "observe/visit.hpp"
#include "order/gate.hpp"
#include "order/host_children.hpp"
#include "order/libomp_task.hpp"
#include "order/nesting.hpp"
#include "order/precedence.hpp"

namespace funnel::order {
namespace {

class SlowTask {
 public:
  SlowTask(HostThread& creator, const abi::Ident* site, std::unique_ptr<TargetTask> task,
           Firstprivates firstprivates, Backlog::Scouts scouts, driver::Priority priority)
      : creator_{&creator},
        priority_{priority},
        site_{site},
        task_{std::move(task)},
        firstprivates_{std::move(firstprivates)},
        scouts_{std::move(scouts)} {
    ++creator.slow_tasks;
  }
  ~SlowTask() {
    task_->destroy_privates(abi::llvm.thread_id(site_));
    --creator_->slow_tasks;
  }
  SlowTask(const SlowTask&) = delete;
  SlowTask& operator=(const SlowTask&) = delete;

  void run(abi::ThreadId thread, abi::Task* /*self*/) {
    const observe::Visit visit{tag_};
    if (scouts_) --*scouts_;
    HostThread& self = creator_->threads.current();
    const abi::TaskRoutine routine = task_->task()->routine;
    BodyRun body{.site = site_,
                 .thread = thread,
                 .chain = capture::Chain{{priority_}},
                 .firstprivates = &firstprivates_};
    BodyRun* const outer = std::exchange(self.body, &body);
    routine(thread, task_->task());
    self.body = outer;
    self.offloader.complete(body.chain);
    if (!self.traits_of(routine)) self.threads.routines.learn(routine, body.seen);
  }

 private:
  HostThread* creator_;
  driver::Priority priority_;
  const abi::Ident* site_;
  std::unique_ptr<TargetTask> task_;
  Firstprivates firstprivates_;
  Backlog::Scouts scouts_;
  driver::Tag tag_ = driver::Tagging::current();
};

std::size_t stack_size() {
  pthread_attr_t attributes;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return SIZE_MAX;
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_destroy(&attributes);
  return size;
}

/// In a team of one, libomp runs a task's successors from inside its completion, one stack frame
/// upon another.
bool may_overflow_stack(const HostThread& self) {
  constexpr std::size_t kStackPerTask = 2 * kKiB;
  constexpr std::size_t kHarmless = 32;
  if (self.slow_tasks <= kHarmless || !is_alone()) return false;
  static thread_local const std::size_t most = stack_size() / kStackPerTask;
  return self.slow_tasks > most;
}

/// An empty task for libomp's helper threads. They put its successors in this thread's queue, from
/// which they start on an empty stack.
void submit_relay(const Creation& creation) {
  const auto nothing = [](abi::ThreadId, abi::Task*) { return 0; };
  submit_ungated(creation,
                 *abi::llvm.target_task_alloc(creation.site, creation.thread, abi::TaskFlags::tied,
                                              sizeof(abi::Task), 0, nothing, abi::kDefaultDevice));
}

Backlog::Place place_of(const Creation& creation) {
  return {abi::llvm.current_task(creation.thread), HostChildren::of_this_thread().submitted()};
}

}  // namespace

void take_slow_path(HostThread& self, const Creation& creation, std::unique_ptr<TargetTask> task,
                    Counter reason) {
  self.counters.add(Counter::slow_path_tasks);
  self.counters.add_detour(reason);
  const auto traits = self.traits_of(task->task()->routine);
  Firstprivates firstprivates;
  if (!traits || traits->has_firstprivate_by_address)
    firstprivates = Firstprivates{task->privates()};
  Backlog::Scouts scouts;
  if (traits && reason == Counter::slow_host_predecessor) {
    scouts = self.backlog.add(place_of(creation), creation.dependences);
  }
  submit_host_task(creation, *make_task<SlowTask>(
                                 creation.site, creation.thread, abi::TaskFlags::tied, self,
                                 creation.site, std::move(task), std::move(firstprivates),
                                 std::move(scouts), current_precedence(creation.thread).priority));
  if (!creation.dependences.empty() && may_overflow_stack(self)) submit_relay(creation);
}

bool catch_up(HostThread& self, const Creation& creation) {
  const auto& [site, thread, dependences] = creation;
  if (!self.backlog.is_time_to_catch_up(place_of(creation), dependences)) return false;
  self.counters.add_wait(Counter::wait_for_slow_tasks);
  abi::llvm.taskwait_deps(site, thread, static_cast<std::int32_t>(dependences.size()),
                          dependences.data(), 0, nullptr, 0);
  return true;
}

void submit_host_task(const Creation& creation, abi::Task& task) {
  if (HostThread::existing() != nullptr) {
    auto points = device_predecessors(creation.thread, creation.dependences);
    if (!points.empty()) add_gate(task, std::move(points));
  }
  submit_ungated(creation, task);
}

void submit_ungated(const Creation& creation, abi::Task& task) {
  const auto& [site, thread, dependences] = creation;
  if (!dependences.empty()) HostChildren::of_this_thread().add(thread, dependences);
  abi::llvm.task_with_deps(site, thread, &task, static_cast<std::int32_t>(dependences.size()),
                           dependences.data(), 0, nullptr);
}

}  // namespace funnel::order
