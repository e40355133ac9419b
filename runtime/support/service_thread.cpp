#include "support/service_thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <strings.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <vector>

#include "support/cpu_quota.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "thread/state.hpp"

namespace funnel {
namespace {

/// The first ones are by Service. The emulator starts its workers itself.
constexpr std::array kThreadNames{"funnel-pump", "funnel-copier", "funnel-emulator"};
constexpr std::chrono::milliseconds kBetweenLooksAtBinding{10};
constexpr std::chrono::milliseconds kBetweenLooksAtThreads{20};

struct ProcessThreads {
  std::vector<pid_t> service;
  std::vector<pid_t> others;
};

ProcessThreads list_threads() {
  ProcessThreads threads;
  std::error_code unreadable;
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task", unreadable}) {
    std::string name;
    std::ifstream{task.path() / "comm"} >> name;
    const bool is_service = std::ranges::find(kThreadNames, name) != kThreadNames.end();
    (is_service ? threads.service : threads.others).push_back(std::stoi(task.path().filename()));
  }
  return threads;
}

bool libomp_binds_threads() {
  const auto is_set = [](const char* name) { return environment_variable(name) != nullptr; };
  if (is_set("KMP_AFFINITY") || is_set("GOMP_CPU_AFFINITY")) return true;
  const char* const policy = environment_variable("OMP_PROC_BIND");
  return policy != nullptr ? strcasecmp(policy, "false") != 0 : is_set("OMP_PLACES");
}

struct Binding {
  const bool is_fixed = libomp_binds_threads();
  const std::optional<unsigned> quota = cpu_quota();
  std::mutex mutex;
  std::optional<cpu_set_t> processors;
  std::atomic<unsigned> count = 1;
  std::atomic<Ticks::time_point> looked_at{};
};

Binding& binding() {
  static auto* const instance = new Binding;
  return *instance;
}

class SignalsBlocked : boost::noncopyable {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

/// It inherits the main thread's signal mask. A main thread that has ended is still listed.
void stand_in_for_main_thread() {
  const auto is_running = [](pid_t thread) { return thread != getpid() && thread != gettid(); };
  while (std::ranges::any_of(list_threads().others, is_running)) {
    std::this_thread::sleep_for(kBetweenLooksAtThreads);
  }
  std::exit(EXIT_SUCCESS);  // NOLINT(concurrency-mt-unsafe): the program has no other thread
}

}  // namespace

void let_other_threads_come_to_rest() {
  constexpr std::chrono::milliseconds kBetweenLooks{2};
  constexpr int kMostLooks = 50;
  constexpr int kQuietLooks = 3;
  const auto is_runnable = [](pid_t thread) {
    std::string status;
    std::getline(std::ifstream{"/proc/self/task/" + std::to_string(thread) + "/stat"}, status);
    return thread != gettid() && status.find(") R ") != std::string::npos;
  };
  for (int look = 0, quiet = 0; look < kMostLooks && quiet < kQuietLooks; ++look) {
    std::this_thread::sleep_for(kBetweenLooks);
    quiet = std::ranges::any_of(list_threads().others, is_runnable) ? 0 : quiet + 1;
  }
}

void follow_binding() {
  Binding& known = binding();
  known.looked_at = Ticks::now();
  const std::lock_guard guard{known.mutex};
  if (known.is_fixed && known.processors) return;
  cpu_set_t now{};
  if (sched_getaffinity(getpid(), sizeof now, &now) != 0) return;
  const auto before = std::exchange(known.processors, now);
  if (before && CPU_EQUAL(&*before, &now)) return;
  known.count = std::min(static_cast<unsigned>(CPU_COUNT(&now)), known.quota.value_or(CPU_SETSIZE));
  if (!before) return;
  for (const pid_t thread : list_threads().service) sched_setaffinity(thread, sizeof now, &now);
}

void follow_binding_now_and_then() {
  if (Ticks::now() - binding().looked_at.load() > kBetweenLooksAtBinding) follow_binding();
}

unsigned service_processors() {
  if (binding().looked_at.load() == Ticks::time_point{}) follow_binding();
  return binding().count;
}

// Other threads find this one by its name, so it has that before it is bound and before it is
// known.
std::thread start_service_thread(Service service, std::function<void()> body) {
  follow_binding();
  const SignalsBlocked inherited;
  const InternalScope starting;
  Binding& known = binding();
  const std::lock_guard guard{known.mutex};
  std::thread thread{[body = std::move(body)] {
    const InternalScope running;
    // The default slack of 50 microseconds is longer than the sleeps themselves.
    prctl(PR_SET_TIMERSLACK, 1000UL);
    guarded(body);
  }};
  pthread_setname_np(thread.native_handle(), kThreadNames.at(static_cast<std::size_t>(service)));
  if (known.processors) {
    pthread_setaffinity_np(thread.native_handle(), sizeof(cpu_set_t), &*known.processors);
  }
  return thread;
}

// The destructor of a key runs when its thread ends, but not when it exits the process.
void outlive_no_program_thread() {
  const auto at_end_of_main_thread = [](void* /*value*/) {
    const InternalScope starting;
    guarded([] { std::thread{stand_in_for_main_thread}.detach(); });
  };
  pthread_key_t key{};
  if (pthread_key_create(&key, at_end_of_main_thread) == 0) pthread_setspecific(key, &binding());
}

}  // namespace funnel
