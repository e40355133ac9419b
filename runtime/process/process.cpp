#include "process/process.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <mutex>

#include "capture/data/handover.hpp"
#include "observe/journal.hpp"
#include "process/fault_report.hpp"
#include "process/observation.hpp"
#include "process/output_file.hpp"
#include "process/runtime.hpp"
#include "process/statistics.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/service_thread.hpp"

namespace funnel::process {
namespace {

constinit const Settings* given_settings = nullptr;
constinit std::atomic<Mode> chosen_mode = Mode::per_thread;
constinit std::atomic<bool> stood_aside = false;
constinit std::atomic<Runtime*> started = nullptr;
constinit std::atomic<bool> forked = false;

void publish() {
  const bool on = mode() != Mode::off;
  Runtime* const current = runtime();
  if (current != nullptr) {
    current->pump.set_submits(mode() == Mode::master_only);
    if (current->platform.enabled.exchange(on) && !on)
      capture::hand_over_everything(current->platform);
  }
  state.watching = on;
  state.active = on ? current : nullptr;
}

void set_up() {
  given_settings = new Settings{read_settings(environment_variable)};
  OutputFile{"FUNNEL_STATS", settings().statistics_file}.check();
  prepare_observation(settings().observation);
  chosen_mode = settings().mode;
  follow_binding();
  if (gettid() == getpid()) outlive_no_program_thread();
  if (const auto obstacle = llvm::bind()) stand_aside(*obstacle);
  publish();
  state.initialised = true;
}

void after_fork_in_child() {
  forked = true;
  started = nullptr;
  observe::the_journal = nullptr;
  // The child has none of the threads that its parent's work relies on.
  this_thread.host_thread = nullptr;
  publish();
}

[[gnu::constructor]] void on_load() { initialise(); }

// After the exit handlers, so the work of static destructors is counted. A signal's handler may
// have called `exit` under any of Funnel's locks, so nothing here may wait for one without a bound.
[[gnu::destructor]] void on_unload() {
  guarded([] { finish_observation(settings().observation); });
  if (!forked && !settings().statistics_file.empty()) {
    guarded([] { write_statistics(settings().statistics_file, runtime()); });
  }
}

}  // namespace

constinit State state;

void initialise() noexcept {
  static constinit std::once_flag once;
  guarded([] { std::call_once(once, set_up); });
}

const Settings& settings() { return *given_settings; }

Mode mode() { return usable() ? chosen_mode.load() : Mode::off; }

void set_mode(Mode mode) {
  chosen_mode = mode;
  publish();
}

bool usable() { return !stood_aside; }

void stand_aside(std::string_view reason) {
  if (stood_aside.exchange(true)) return;
  warn(fmt::format("switched off: {}", reason));
  publish();
}

Runtime* runtime() { return started; }

void start(Runtime& runtime) {
  start_observation(settings().observation, runtime.driver_kind);
  started = &runtime;
  describe_suspects_with([] { return describe_work_in_flight(*started); });
  pthread_atfork(nullptr, nullptr, after_fork_in_child);
  publish();
}

bool is_forked_child() { return forked; }

}  // namespace funnel::process
