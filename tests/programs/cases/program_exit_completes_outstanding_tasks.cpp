// Explicit tasks bound to the implicit parallel region are complete by the time the program exits.
// The program starts itself again; that copy returns from main with tasks outstanding.
//
// Path: tasks == 1, slow_path_tasks == 0, first_runs <= 1, inline_waits == 0
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.hpp"

namespace {

int answer;

void leave_tasks_behind() {
  alarm(10);
#pragma omp target nowait depend(out : answer) map(from : answer)
  {
    spin(100);
    answer = 42;
  }
#pragma omp task depend(in : answer)
  expect("bytes written", write(STDOUT_FILENO, &answer, sizeof answer), sizeof answer);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) return leave_tasks_behind(), 0;
  int channel[2], status = 0, reported = 0;
  expect("pipe", pipe(channel), 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, channel[1], STDOUT_FILENO);
#ifdef CROSS_EMULATOR
  const char* const args[] = {CROSS_EMULATOR, argv[0], "child", nullptr};
  const char* const file = args[0];
#else
  const char* const args[] = {argv[0], "child", nullptr};
  const char* const file = "/proc/self/exe";
#endif
  pid_t child;
  expect("posix_spawn",
         posix_spawnp(&child, file, &actions, nullptr, const_cast<char**>(args), environ), 0);
  posix_spawn_file_actions_destroy(&actions);
  close(channel[1]);
  waitpid(child, &status, 0);
  expect("wait status of the child", status, 0);
  expect("bytes from the last task", read(channel[0], &reported, sizeof reported), sizeof reported);
  expect("answer", reported, 42);
  // An ordinary exit would replace the copy's statistics with this process's.
  std::_Exit(0);
}
