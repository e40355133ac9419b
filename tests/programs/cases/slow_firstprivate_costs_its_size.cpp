// A target task that waits for a host task saves its firstprivate table, and little else, even if
// the table is full of what look like the addresses and sizes of variables.
//
// Path: tasks == 5, slow_path_tasks == 5
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#include <atomic>

#include "case.hpp"

namespace {

constexpr long kWords = 20480;
constexpr long kBytes = kWords * sizeof(long);

struct Span {
  void* begin;
  std::size_t size;
};

std::atomic<long> reads = 0;
std::atomic<long> bytes_read = 0;
long things[2 * kWords];

void check(const char* what, long (*word_at)(long)) {
  static long table[kWords];
  long small[3] = {1, 2, 3};
  long sum = 0, want = 6;
  for (long i = 0; i < kWords; ++i) want += table[i] = word_at(i);
  reads = bytes_read = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_event_handle_t ready;
#pragma omp task detach(ready) depend(out : sum)
    {
    }
#pragma omp target nowait depend(inout : sum) firstprivate(table, small) map(tofrom : sum)
    for (long i = 0; i < kWords; ++i) sum += table[i] + (i < 3 ? small[i] : 0);
    for (volatile long& word : table) word = -1;
    for (volatile long& word : small) word = -1;
    omp_fulfill_event(ready);
  }
  expect(what, sum, want);
  if (reads <= 8 && bytes_read >= kBytes && bytes_read <= 3 * kBytes) return;
  std::fprintf(stderr, "%s: %ld reads of %ld bytes\n", what, reads.load(), bytes_read.load());
  std::_Exit(1);
}

long address_of(long index) { return reinterpret_cast<long>(&things[index]); }

}  // namespace

/// The runtime saves memory through this function of the C library, so this counts its work.
extern "C" ssize_t process_vm_readv(pid_t process, const Span* local, unsigned long local_count,
                                    const Span* remote, unsigned long remote_count,
                                    unsigned long flags) {
  ++reads;
  bytes_read += static_cast<long>(local->size);
  return syscall(SYS_process_vm_readv, process, local, local_count, remote, remote_count, flags);
}

int main() {
  check("pairs of pointers", [](long i) { return address_of(i / 2); });
  check("pairs of offsets", [](long i) { return 10000 + (i / 2); });
  check("one offset", [](long) { return 10000L; });
  check("pointers with sizes", [](long i) { return i % 3 == 2 ? kBytes / 2 : address_of(i / 3); });
  check("zeros", [](long) { return 0L; });
}
