#include "order/slow/slow_path.hpp"

#include <optional>

#include "llvm/repairs.hpp"
#include "observe/trace_scope.hpp"
#include "order/precedence.hpp"
#include "order/tasks/host_tasks.hpp"
#include "order/tasks/libomp_task.hpp"

namespace funnel::order {
namespace {

/// The body of the libomp task. It may run on any thread of the team.
class SlowTask {
 public:
  SlowTask(HostThread& creator, const llvm::Site* site, std::unique_ptr<TargetTask> task,
           llvm::SavedFirstprivates firstprivates, SlowRun::Unstarted unstarted,
           driver::Priority priority, llvm::TaskFlags flags)
      : creator_{&creator},
        priority_{priority},
        site_{site},
        task_{std::move(task)},
        firstprivates_{std::move(firstprivates)},
        descriptors_{task_->flags(), task_->privates()},
        unstarted_{std::move(unstarted)},
        is_untied_{!has(flags, llvm::TaskFlags::tied)} {
    ++creator.slow_tasks;
  }
  ~SlowTask() {
    task_->destroy_privates(llvm::calling_thread());
    --creator_->slow_tasks;
  }
  SlowTask(const SlowTask&) = delete;
  SlowTask& operator=(const SlowTask&) = delete;

  void run(llvm::ThreadId thread, llvm::Task& /*self*/) {
    const observe::TraceScope traced{tag_};
    if (unstarted_) --*unstarted_;
    HostThread& self = creator_->threads.current();
    // A body that runs on the host may wait for tied tasks, which this thread must be free to
    // start.
    std::optional<InnerTask> tied_parent;
    if (is_untied_) tied_parent.emplace(site_, thread);
    const llvm::TaskRoutine routine = task_->task()->routine;
    BodyRun body{.site = site_,
                 .thread = thread,
                 .chain = capture::Chain{{priority_}},
                 .firstprivates = &firstprivates_};
    self.run_body(body, *task_);
    self.offloader.complete(body.chain);
    if (!self.traits_of(routine)) self.threads.routines.learn(routine, body.seen);
  }

 private:
  HostThread* creator_;
  driver::Priority priority_;
  const llvm::Site* site_;
  std::unique_ptr<TargetTask> task_;
  llvm::SavedFirstprivates firstprivates_;
  llvm::SavedDescriptors descriptors_;
  SlowRun::Unstarted unstarted_;
  bool is_untied_;
  Tag tag_ = this_thread.tag;
};

SlowRun::Sequence sequence_of(const llvm::Creation& creation) {
  return {llvm::running_task(creation.thread), this_thread.host_children.submitted()};
}

}  // namespace

void take_slow_path(HostThread& self, const llvm::Creation& creation,
                    std::unique_ptr<TargetTask> task, Counter reason) {
  self.counters.add(Counter::slow_path_tasks);
  self.counters.add_slowdown(reason);
  const auto traits = self.traits_of(task->task()->routine);
  llvm::SavedFirstprivates firstprivates;
  if (!traits || traits->has_firstprivates) {
    firstprivates = llvm::SavedFirstprivates{task->privates()};
  }
  SlowRun::Unstarted unstarted;
  if (traits && reason == Counter::slow_host_predecessor) {
    unstarted = self.slow_run.add(sequence_of(creation), creation.dependences);
  }
  const llvm::TaskFlags flags = tied_or_untied();
  submit_host_task(
      creation, make_task<SlowTask>(creation.site, creation.thread, flags, self, creation.site,
                                    std::move(task), std::move(firstprivates), std::move(unstarted),
                                    current_precedence(creation.thread).priority, flags));
  if (creation.dependences.empty()) return;
  if (llvm::Task* const unwinding = llvm::task_to_unwind_stack(creation, self.slow_tasks)) {
    submit_ungated(creation, *unwinding);
  }
}

bool catch_up(HostThread& self, const llvm::Creation& creation) {
  if (!self.slow_run.is_time_to_catch_up(sequence_of(creation), creation.dependences)) return false;
  self.counters.add_wait(Counter::wait_for_slow_tasks);
  llvm::wait_for_dependences(creation);
  return true;
}

}  // namespace funnel::order
