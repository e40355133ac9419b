#include "supervisor.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <system_error>

#include "files.hpp"
#include "text.hpp"

namespace funnel::cli {
namespace {

void signal_descendants(int signal) {
  std::multimap<pid_t, pid_t> children;
  for (const fs::path& entry : fs::directory_iterator{"/proc"}) {
    const auto id = whole_number(entry.filename().string());
    // The line is "ID (NAME) STATE PARENT ...", and the name may hold any character.
    std::string line;
    if (!id || !std::getline(std::ifstream{entry / "stat"}, line, '\0')) continue;
    char state = 0;
    pid_t parent = 0;
    std::istringstream{line.substr(line.rfind(')') + 1)} >> state >> parent;
    children.emplace(parent, static_cast<pid_t>(*id));
  }
  for (std::vector parents{getpid()}; !parents.empty();) {
    const auto child = children.extract(parents.back());
    if (child.empty()) {
      parents.pop_back();
    } else {
      kill(child.mapped(), signal);
      parents.push_back(child.mapped());
    }
  }
}

/// Orphans become this process's children, so once it has no child it has no descendant.
void end_descendants() {
  // A launcher gets the chance to take its ranks on other nodes with it.
  signal_descendants(SIGTERM);
  const auto deadline = Clock::now() + Child::kGrace / 2;
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended > 0) continue;
    if (Clock::now() >= deadline) signal_descendants(SIGKILL);
    usleep(5000);
  }
}

/// Ends this process in the way that a status from waitpid describes.
int end_like(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  // A core dump of this process would replace the program's.
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(WTERMSIG(status), SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  return raise(WTERMSIG(status));
}

}  // namespace

Body supervising(Body program) {
  return [program = std::move(program)] {
    sigset_t awaited, before;
    sigemptyset(&awaited);
    for (const int signal : {SIGCHLD, SIGTERM}) sigaddset(&awaited, signal);
    // A terminal's signals reach the parent too, whose death then starts the clean-up here.
    sigset_t blocked = awaited;
    for (const int signal : {SIGINT, SIGQUIT, SIGHUP}) sigaddset(&blocked, signal);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);

    const pid_t id = fork();
    if (id < 0) throw std::system_error{errno, std::generic_category(), "cannot start a process"};
    if (id == 0) {
      sigprocmask(SIG_SETMASK, &before, nullptr);
      return program();
    }
    while (sigwaitinfo(&awaited, nullptr) != SIGTERM) {
      int status = 0;
      for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended != id) continue;
        // A program that is interrupted or crashes has had no chance to end what it started.
        if (WIFSIGNALED(status)) end_descendants();
        return end_like(status);
      }
    }
    end_descendants();
    return end_like(W_EXITCODE(0, SIGTERM));
  };
}

}  // namespace funnel::cli
