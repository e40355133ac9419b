// property-ordinary FILE runs an ordinary program with real constructs, and compares what it
// computes with sequential execution. It exits with 0 if all is right.
#include "common/interpreter.hpp"

#include <sys/time.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "constructs.hpp"
#include "directives.hpp"
#include "memory.hpp"
#include "scripter.hpp"

namespace funnel::property::ordinary {
namespace {

// What the clock says does not matter. The runtime may wait for the device inside the call.
void read_clock(unsigned which) {
  if (which % 3 == 0) {
    static_cast<void>(omp_get_wtime());
  } else if (which % 3 == 1) {
    static_cast<void>(std::chrono::steady_clock::now());
  } else {
    timeval now{};
    gettimeofday(&now, nullptr);
  }
}

void pause_for(unsigned microseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds{microseconds});
}

// An upload that is still under way reads the last words last, so this writes those first.
void overwrite(const Action& action) {
  const auto words = on_host(action, action.target);
  for (std::size_t i = words.size(); i-- > 0;) words[i] = blend(words[i], 0, action.value);
}

void run(const Actions& actions);

void run_on_host(const Action& action) {
  const Actions* const body = &action.body;
  switch (action.op) {
    case Op::overwrite:
      overwrite(action);
      break;
    case Op::check_host:
      require(digest_from_end(on_host(action, action.target)) == action.expected,
              "the host's copy is wrong", action);
      break;
    case Op::clock:
      read_clock(action.value);
      break;
    case Op::pause:
      pause_for(action.value % 200);
      break;
    case Op::taskwait: {  // NOLINT(bugprone-branch-clone): the directives differ
#pragma omp taskwait
    } break;
    case Op::taskwait_depend: {
      FUNNEL_OMP(taskwait FUNNEL_DEPEND)
    } break;
    case Op::data_region:
      run_in_data_region(action, [body] { run(*body); });
      break;
    case Op::thread:
      std::thread{[body] { run(*body); }}.join();
      break;
    default:
      FUNNEL_OMP(task if (action.op == Op::host_task) FUNNEL_DEPEND)
      run(*body);
  }
}

void run(const Actions& actions) {
  for (const Action& action : actions) {
    if (uses_object(action.op)) {
      use_object(action);
    } else if (is_kernel(action.op)) {
      launch_kernel(action);
    } else if (action.op <= Op::update) {
      move_data(action);
    } else if (action.op <= Op::take_address) {
      call_routine(action);
    } else {
      run_on_host(action);
    }
  }
}

/// Passes banks from thread to thread by atomics, so the runtime sees no sign of it.
class Relay {
 public:
  explicit Relay(std::vector<Turn> turns) : turns_{std::move(turns)} {}

  /// If there are fewer threads than the turns name, some do the turns of several.
  void take_turns(int thread, int threads) {
    for (const Turn& turn : turns_) {
      if (static_cast<int>(turn.thread) % threads != thread) continue;
      std::atomic<unsigned>& finished = finished_turns_[turn.bank];
      for (unsigned polls = 0; finished != turn.earlier_turns; ++polls) {
        // Yielding takes over sooner, but on few cores it would starve the thread that works.
        if (polls < kEagerPolls) {
          std::this_thread::yield();
        } else if (const unsigned seen = finished; seen != turn.earlier_turns) {
          finished.wait(seen);
        }
      }
      run(turn.actions);
      ++finished;
      finished.notify_all();
    }
  }

 private:
  static constexpr unsigned kEagerPolls = 200;

  std::vector<Turn> turns_;
  std::array<std::atomic<unsigned>, kBanks> finished_turns_{};
};

void run_crew(const Phase& phase, Relay& relay) {
  const auto threads = static_cast<int>(phase.threads);
  if (phase.crew == Crew::serial) {
    relay.take_turns(0, 1);
  } else if (phase.crew == Crew::single) {  // NOLINT(bugprone-branch-clone): the directives differ
#pragma omp parallel num_threads(threads)
#pragma omp single
    relay.take_turns(0, 1);
  } else if (phase.crew == Crew::team) {
#pragma omp parallel num_threads(threads)
    relay.take_turns(omp_get_thread_num(), omp_get_num_threads());
  } else if (phase.crew == Crew::league) {
#pragma omp teams num_teams(2)
#pragma omp parallel num_threads(1)
    relay.take_turns(omp_get_team_num(), omp_get_num_teams());
  } else {
    std::vector<std::jthread> others;
    for (int thread = 1; thread < threads; ++thread) {
      others.emplace_back([&relay, thread, threads] { relay.take_turns(thread, threads); });
    }
    relay.take_turns(0, threads);
  }
}

void run_turns(const Phase& phase, Scripter& scripter) {
  Relay relay{scripter.turns_of(phase)};
  const Actions checks = scripter.checks_after(phase);
  std::jthread timer;
  if (phase.timed) {
    timer = std::jthread{[](const std::stop_token& stop) {
      for (unsigned reads = 0; !stop.stop_requested(); ++reads) {
        read_clock(reads);
        pause_for(150);
      }
    }};
  }
  run_crew(phase, relay);
  run(checks);
}

void interpret(Program program, unsigned devices) {
  create_arrays();
  Scripter scripter{devices};
  for (Phase& phase : program.phases) {
    for (unsigned* count : {&phase.threads, &phase.banks, &phase.rounds})
      *count = std::max(*count, 1U);
    for (Step& step : phase.steps) step.period = std::max(step.period, 1U);
    run_phase(program, phase, [&] { run_turns(phase, scripter); });
    if (phase.ending == Ending::keep && &phase != &program.phases.back()) continue;
    run_in_mode(phase.ending == Ending::unmap_with_funnel_off ? Mode::off : mode(),
                [&] { run(scripter.unmapping()); });
  }
}

}  // namespace
}  // namespace funnel::property::ordinary

int main(int argc, char** argv) {
  return funnel::property::interpret_file({argv, argv + argc},
                                          funnel::property::ordinary::interpret);
}
