// property-interpreter FILE runs a task program with real constructs, and compares what it computes
// with sequential execution. It exits with 0 if all is right.
#include <thread>

#include "common/interpreter.hpp"
#include "constructs.hpp"
#include "depend.hpp"
#include "scripter.hpp"

namespace funnel::property {
namespace {

void run(const Actions& actions);
void run(const Action& action);

// NOLINTBEGIN(bugprone-branch-clone): the branches differ in their directives

void run_in_task(const Action& action) {
  const Actions* const body = &action.body;
  if (action.op == Op::untied_task) {
    FUNNEL_OMP(task untied FUNNEL_EACH(inout))
    for (std::size_t i = 0; i < body->size(); ++i) {  // NOLINT(modernize-loop-convert)
      run((*body)[i]);
#pragma omp taskyield
    }
  } else {
    const bool is_final = action.op == Op::final_task;
    const bool is_deferred = action.op != Op::undeferred_task;
    FUNNEL_OMP(task final(is_final) if (is_deferred) FUNNEL_EACH(inout))
    run(*body);
  }
}

// Other threads find the buffer present while it is on its way, and tasks outlive the region.
void run_with_shared_buffer(const Action& action) {
  [[maybe_unused]] const Word* const words = shared_words();
#pragma omp target data device(action.device) map(to : words[ : size_of(kSharedBuffer)])
  run(action.body);
}

void run_behind_detached_task(const Action& action) {
  omp_event_handle_t event{};
  if (action.in_untied_task) {
#pragma omp task untied detach(event) depend(inout : *token(action, Access::inout, 0))
    {
    }
  } else {
#pragma omp task detach(event) depend(inout : *token(action, Access::inout, 0))
    {
    }
  }
  run(action.body);
  overwrite(action);
  omp_fulfill_event(event);
}

void run(const Action& action) {
  switch (action.op) {
    case Op::pause:
      spin(action.value % 800 / 1e3);
      break;
    case Op::taskwait: {
#pragma omp taskwait
    } break;
    case Op::taskwait_depend: {
      FUNNEL_OMP(taskwait FUNNEL_EACH(in) FUNNEL_EACH(inout))
    } break;
    case Op::taskwait_depend_nowait: {
      FUNNEL_OMP(taskwait nowait FUNNEL_EACH(inout))
    } break;
    case Op::taskgroup:
#pragma omp taskgroup
      run(action.body);
      break;
    case Op::target_data:
      run_with_shared_buffer(action);
      break;
    case Op::tied_task:
    case Op::untied_task:
    case Op::final_task:
    case Op::undeferred_task:
      run_in_task(action);
      break;
    case Op::region_of_one:
    case Op::region_of_two:
#pragma omp parallel num_threads(action.op == Op::region_of_one ? 1 : 2)
#pragma omp single nowait
      run(action.body);
      break;
    case Op::thread:
      std::thread{[&] { run(action.body); }}.join();
      break;
    case Op::detached:
      run_behind_detached_task(action);
      break;
    default:
      issue(action);
  }
}

void run(const Actions& actions) {
  for (const Action& action : actions) run(action);
}

/// For each thread of a team. The end of the region is the only wait after the last epoch.
void share_epochs(const std::vector<Epoch>& epochs) {
  for (const Epoch& epoch : epochs) {
    if (epoch.size() == 1) {
#pragma omp single nowait
      run(epoch.front());
    } else {
#pragma omp for schedule(static, 1) nowait
      for (const Actions& strand : epoch) run(strand);
    }
    if (&epoch != &epochs.back()) {
#pragma omp barrier
    }
  }
}

void run_and_wait(const Actions& actions) {
  run(actions);
#pragma omp taskwait
}

void run_in_new_threads(Team team, const Epoch& epoch) {
  const std::size_t strands = epoch.size();
  if (team == Team::nested) {
#pragma omp parallel for num_threads(2)
    for (std::size_t outer = 0; outer < 2; ++outer) {
#pragma omp parallel for num_threads(2)
      for (std::size_t strand = outer; strand < strands; strand += 2) run(epoch[strand]);
    }
  } else if (team == Team::league) {
#pragma omp teams distribute parallel for num_teams(2) thread_limit(2)
    for (std::size_t strand = 0; strand < strands; ++strand) run(epoch[strand]);
  } else {
    std::vector<std::jthread> threads;
    for (const Actions& strand : epoch) threads.emplace_back([&strand] { run_and_wait(strand); });
  }
}

void run_epochs(const Phase& phase, const std::vector<Epoch>& epochs) {
  if (phase.team == Team::serial) {
    for (const Epoch& epoch : epochs) run_and_wait(epoch.front());
  } else if (phase.team == Team::team_of_one && phase.threads % 2 == 0) {
#pragma omp parallel if (false)
    share_epochs(epochs);
  } else if (phase.team <= Team::every_thread) {
#pragma omp parallel num_threads(phase.team == Team::team_of_one ? 1 : phase.threads)
    share_epochs(epochs);
  } else {
    for (const Epoch& epoch : epochs) run_in_new_threads(phase.team, epoch);
  }
}

// NOLINTEND(bugprone-branch-clone)

void interpret(Program program, unsigned devices) {
  omp_set_max_active_levels(omp_get_supported_active_levels());
  create_buffers(devices);
  Scripter scripter{devices};
  for (const Phase& phase : program.phases) {
    run_phase(program, phase, [&] {
      const Script script = scripter.script(phase);
      run_epochs(phase, script.epochs);
      run(script.checks);
    });
  }
}

}  // namespace
}  // namespace funnel::property

int main(int argc, char** argv) {
  return funnel::property::interpret_file({argv, argv + argc}, funnel::property::interpret);
}
