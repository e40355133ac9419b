// A target task that waits for a host task keeps its firstprivates where the process may not call
// process_vm_readv, as in some containers. An address that cannot be read does no harm there.
//
// Path: tasks == 2, slow_path_tasks == 2, slow_host_predecessor == 2
#include <sys/mman.h>
#include <sys/types.h>

#include <cerrno>

#include "case.hpp"

struct iovec;

namespace {
int refusals = 0;
}

extern "C" ssize_t process_vm_readv(pid_t /*process*/, const iovec* /*local*/,
                                    unsigned long /*local_count*/, const iovec* /*remote*/,
                                    unsigned long /*remote_count*/, unsigned long /*flags*/) {
  ++refusals;
  errno = EPERM;
  return -1;
}

int main() {
  const auto unreadable =
      reinterpret_cast<long>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int round = 1; round <= 2; ++round) {
    // The table spans several pages, and the decoy looks like clang's record of a firstprivate.
    long table[3000], decoy[]{unreadable, unreadable, 16}, sum = 0;
    for (int i = 0; i < 3000; ++i) table[i] = i + round;
    omp_event_handle_t ready;
#pragma omp task detach(ready) depend(out : sum)
    {
    }
#pragma omp target nowait depend(inout : sum) firstprivate(table, decoy) map(tofrom : sum)
    for (int i = 0; i < 3000; ++i) sum += table[i] == i + round ? decoy[2] : 0;
    for (volatile long& value : table) value = -1;
    omp_fulfill_event(ready);
#pragma omp taskwait
    expect("sum", sum, 3000L * 16);
  }
  expect("the call was refused", refusals > 0, true);
}
