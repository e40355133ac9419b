// Probes of the functions that start or end a process, or change what it consists of.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "probes.hpp"

namespace {

void expect_status(pid_t child, int wanted) {
  int status = 0;
  expect("waitpid", waitpid(child, &status, 0), child);
  expect("the child's status", WIFEXITED(status) ? WEXITSTATUS(status) : -1, wanted);
}

PROBE(process_changes) {
  const Mock library{"libplain.so"};
  Witness witness;
  witness.expect_wait("dlclose", [&] { library.close(); });
  witness.expect_wait("dlopen", [] { const Mock again{"libplain.so"}; });

  pid_t child = 0;
  witness.expect_wait("fork", [&] {
    child = fork();
    if (child == 0) _exit(7);
  });
  expect_status(child, 7);

  witness.expect_wait("system", [] { expect("status", std::system("exit 3"), W_EXITCODE(3, 0)); });
  witness.expect_wait("popen",
                      [] { expect("status", pclose(popen("exit 4", "r")), W_EXITCODE(4, 0)); });
  static char path[] = "/bin/false";
  static char* const arguments[] = {path, nullptr};
  for (auto* const spawn : {posix_spawn, posix_spawnp}) {
    witness.expect_wait(spawn == posix_spawn ? "posix_spawn" : "posix_spawnp",
                        [&] { spawn(&child, path, nullptr, nullptr, arguments, environ); });
    expect_status(child, 1);
  }

  witness.expect_no_wait("the end of a vfork's child", [] {
    // NOLINTNEXTLINE(bugprone-unsafe-functions): programs do call vfork.
    const pid_t borrower = vfork();
    if (borrower == 0) _exit(8);
    expect_status(borrower, 8);
  });
  witness.expect_wait("omp_pause_resource",
                      [] { omp_pause_resource(omp_pause_soft, omp_get_initial_device()); });
  witness.expect_wait("omp_pause_resource_all", [] { omp_pause_resource_all(omp_pause_soft); });
}

/// Each would end in status 0.
Actions ways_out() {
  static char path[] = "/bin/true";
  static char* const arguments[] = {path, nullptr};
  return {{"return", [] {}},
          {"exit", [] { std::exit(0); }},
          // The end of the thread that queued the work does not come into this one.
          {"exit-on-other-thread", [] { std::thread{std::exit, 0}.join(); }},
          {"_exit", [] { _exit(0); }},
          {"_Exit", [] { std::_Exit(0); }},
          {"quick_exit", [] { std::quick_exit(0); }},
          {"execl", [] { execl(path, path, nullptr); }},
          {"execle", [] { execle(path, path, nullptr, environ); }},
          {"execlp", [] { execlp(path, path, nullptr); }},
          {"execv", [] { execv(path, arguments); }},
          {"execve", [] { execve(path, arguments, environ); }},
          {"execveat", [] { execveat(AT_FDCWD, path, arguments, environ, 0); }},
          {"execvp", [] { execvp(path, arguments); }},
          {"execvpe", [] { execvpe(path, arguments, environ); }},
          {"fexecve", [] { fexecve(open(path, O_RDONLY), arguments, environ); }}};
}

PROBE(fault_and_leave) {
  const Action leave = ways_out().at(probe_ways.at(0));
  Witness witness;
  witness.hold(Kernel::faulty);
  std::printf("returned early\n");
  std::fflush(stdout);
  witness.release();
  leave();
}

}  // namespace
