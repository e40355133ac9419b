#include "order/launches.hpp"

#include <boost/container/small_vector.hpp>

#include "observe/trace_scope.hpp"
#include "order/tasks/host_tasks.hpp"
#include "order/tasks/libomp_task.hpp"
#include "order/tasks/submit.hpp"
#include "order/waits/waits.hpp"

namespace funnel::order {
namespace {

class Clauses {
 public:
  explicit Clauses(std::span<const Operand> operands) {
    for (const Operand& operand : operands) {
      const auto address = reinterpret_cast<std::uintptr_t>(operand.address);
      if (operand.depend == Operand::Depend::none || address == 0) continue;
      add(operand.depend == Operand::Depend::in ? llvm::Dependence::in(address)
                                                : llvm::Dependence::inout(address));
    }
  }

  void add(llvm::Dependence dependence) { list_.push_back(dependence); }
  [[nodiscard]] llvm::Creation creation() {
    return {&llvm::kNowhere, llvm::calling_thread(), {list_.data(), list_.size()}};
  }

 private:
  boost::container::small_vector<llvm::Dependence, 8> list_;
};

std::int32_t run_launch(llvm::ThreadId /*thread*/, llvm::Task* header) {
  const auto& task = *reinterpret_cast<const TargetTask*>(header->shareds);
  HostThread& self = *this_thread.host_thread;
  self.follow_early_work(self.body->chain);
  self.offloader.handwritten(task.device()).launch(task.handwritten, self.body->chain);
  return 0;
}

void submit_as_target_task(HostThread& self, llvm::DeviceNumber device,
                           const LaunchRequest& request, Clauses& clauses) {
  if (!self.traits_of(run_launch)) self.threads.routines.learn(run_launch, {.offloads = true});
  TargetTask& task = self.tasks.push();
  task.reset(llvm::TaskFlags::tied, sizeof(llvm::Task), 0, run_launch, device);
  task.task()->shareds = reinterpret_cast<std::byte*>(&task);
  task.handwritten.assign(request);
  const llvm::Creation creation = clauses.creation();
  const observe::TraceScope traced{
      observe::TraceScope::Role::construct,        observe::kLaunch,     nullptr,
      reinterpret_cast<HostAddress>(request.code), creation.dependences, request.code->name};
  submit_target_task(self, creation);
}

/// A host task that does `action` with its copy of a request.
template <typename Action>
class HostLaunch {
 public:
  HostLaunch(const LaunchRequest& request, Action action) : action_{action} {
    call_.assign(request);
  }
  void run(llvm::ThreadId /*thread*/, llvm::Task& /*self*/) const { action_(call_); }

 private:
  capture::HandwrittenCall call_;
  Action action_;
};

template <typename Action>
void submit_to_libomp(const LaunchRequest& request, bool watching, Action action) {
  Clauses clauses{request.operands};
  const llvm::Creation creation = clauses.creation();
  llvm::Task& task = make_task<HostLaunch<Action>>(creation.site, creation.thread, tied_or_untied(),
                                                   request, action);
  if (watching) {
    submit_host_task(creation, task);
  } else {
    llvm::submit(creation, task);
  }
}

}  // namespace

void submit_launch(HostThread& self, Interop& interop, const LaunchRequest& request) {
  Clauses clauses{request.operands};
  if (interop.owner() == Interop::Owner::lane) [[likely]] {
    submit_as_target_task(self, interop.number(), request, clauses);
    return;
  }
  const auto link = llvm::Dependence::inout(interop.stream()->address());
  const auto meet_stream = [&] {
    Clauses linked{{}};
    linked.add(link);
    meet(self, linked.creation(), interop, true);
  };
  clauses.add(link);
  meet_stream();
  submit_as_target_task(self, interop.number(), request, clauses);
  meet_stream();
}

void submit_waiting_launch(HostThreads& threads, Interop& interop, const LaunchRequest& request) {
  submit_to_libomp(request, false,
                   [&threads, device = interop.number()](const capture::HandwrittenCall& call) {
                     threads.current().offloader.handwritten(device).launch_and_wait(call);
                   });
}

void launch_and_wait(HostThread& self, Interop& interop, const LaunchRequest& request) {
  capture::HandwrittenCall call;
  call.assign(request);
  wait_for_predecessors(Clauses{request.operands}.creation());
  self.offloader.handwritten(interop.number()).launch_and_wait(call);
}

void submit_twin(const LaunchRequest& request, bool watching) {
  submit_to_libomp(request, watching,
                   [](const capture::HandwrittenCall& call) { call.run_on_host(); });
}

}  // namespace funnel::order
