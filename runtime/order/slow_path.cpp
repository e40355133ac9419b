#include "order/slow_path.hpp"

#include "order/gate.hpp"
#include "order/host_children.hpp"
#include "order/libomp_task.hpp"

namespace funnel::order {
namespace {

class SlowTask {
 public:
  SlowTask(HostThreads& threads, const abi::Ident* site, std::unique_ptr<TargetTask> task,
           Firstprivates firstprivates, Backlog::Scouts scouts)
      : threads_{&threads},
        site_{site},
        task_{std::move(task)},
        firstprivates_{std::move(firstprivates)},
        scouts_{std::move(scouts)} {}
  ~SlowTask() { task_->destroy_privates(abi::llvm.thread_id(site_)); }
  SlowTask(const SlowTask&) = delete;
  SlowTask& operator=(const SlowTask&) = delete;

  void run(abi::ThreadId thread, abi::Task* /*self*/) {
    if (scouts_) --*scouts_;
    HostThread& self = threads_->current();
    const abi::TaskRoutine routine = task_->task()->routine;
    BodyRun body{.site = site_, .thread = thread, .firstprivates = &firstprivates_};
    BodyRun* const outer = std::exchange(self.body, &body);
    routine(thread, task_->task());
    self.body = outer;
    self.offloader.complete(body.chain);
    if (!self.traits_of(routine)) threads_->routines.learn(routine, body.seen);
  }

 private:
  HostThreads* threads_;
  const abi::Ident* site_;
  std::unique_ptr<TargetTask> task_;
  Firstprivates firstprivates_;
  Backlog::Scouts scouts_;
};

Backlog::Place place_of(const Creation& creation) {
  return {abi::llvm.current_task(creation.thread), HostChildren::of_this_thread().submitted()};
}

}  // namespace

void take_slow_path(HostThread& self, const Creation& creation, std::unique_ptr<TargetTask> task,
                    Counter reason) {
  self.counters.add(Counter::slow_path_tasks);
  self.counters.add(reason);
  const auto traits = self.traits_of(task->task()->routine);
  Firstprivates firstprivates;
  if (!traits || traits->has_firstprivate_by_address)
    firstprivates = Firstprivates{task->privates()};
  Backlog::Scouts scouts;
  if (traits && reason == Counter::slow_host_predecessor) {
    scouts = self.backlog.add(place_of(creation), creation.dependences);
  }
  submit_host_task(creation,
                   *make_task<SlowTask>(creation.site, creation.thread, abi::TaskFlags::tied,
                                        self.threads, creation.site, std::move(task),
                                        std::move(firstprivates), std::move(scouts)));
}

bool catch_up(HostThread& self, const Creation& creation) {
  const auto& [site, thread, dependences] = creation;
  if (!self.backlog.is_time_to_catch_up(place_of(creation), dependences)) return false;
  self.counters.add(Counter::inline_waits);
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
