// Fails a program at exit if any of its standard output or standard error was lost, as on a full
// disk. The command, the samples and the benchmarks get it by linking funnel_checked_output.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "process/exit_status.hpp"

namespace {

/// A network file system may report a failure only when a descriptor is closed.
bool closes_well(int descriptor) {
  const int copy = dup(descriptor);
  if (copy >= 0) return close(copy) == 0;
  errno = 0;
  return true;
}

[[gnu::destructor]] void check_standard_streams() {
  errno = 0;
  const bool is_lost =
      std::fflush(stdout) != 0 || !closes_well(STDOUT_FILENO) || std::ferror(stdout) != 0;
  if (is_lost) {
    std::fprintf(stderr, "%s: cannot write to standard output: %s; send it somewhere else\n",
                 program_invocation_short_name,
                 errno != 0 ? std::strerror(errno) : "it is full or closed");
  }
  if (is_lost || std::ferror(stderr) != 0) funnel::process::fail_at_exit();
}

}  // namespace
