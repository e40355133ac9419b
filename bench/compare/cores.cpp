#include "cores.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

namespace funnel::bench {
namespace {

cpu_set_t allowed_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot tell which cores may be used"};
  }
  return cores;
}

bool bind_to(std::size_t core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  return sched_setaffinity(0, sizeof cores, &cores) == 0;
}

[[noreturn]] void spin_on(std::size_t core, pid_t parent) {
  // The parent may have died before the request took effect.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
  bind_to(core);
  for (volatile unsigned turns = 0;;) turns = turns + 1;
}

}  // namespace

OneCore::OneCore() : before_{allowed_cores()} {
  if (!bind_to(static_cast<std::size_t>(sched_getcpu()))) {
    throw std::system_error{errno, std::generic_category(), "cannot bind to one core"};
  }
}

OneCore::~OneCore() { sched_setaffinity(0, sizeof before_, &before_); }

BusyCores::BusyCores() {
  const cpu_set_t cores = allowed_cores();
  const pid_t parent = getpid();
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &cores)) continue;
    const pid_t child = fork();
    if (child == 0) spin_on(core, parent);
    if (child < 0) {
      const int error = errno;
      stop();
      throw std::system_error{error, std::generic_category(), "cannot start a busy process"};
    }
    processes_.push_back(child);
  }
}

void BusyCores::stop() const {
  for (const pid_t process : processes_) kill(process, SIGKILL);
  for (const pid_t process : processes_) waitpid(process, nullptr, 0);
}

}  // namespace funnel::bench
