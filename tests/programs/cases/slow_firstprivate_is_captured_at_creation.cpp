// A target task that waits for a host task still has its firstprivates from when it was created,
// the first time that its construct runs too.
//
// Path: tasks == 5, slow_path_tasks == 5, slow_host_predecessor == 5, inline_waits == 0
#include "case.hpp"

struct Scale {
  long factor, offset;
};

int main() {
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int round = 1; round <= 5; ++round) {
    long table[600], sum = 0;
    Scale scale{round, 1};
    for (long& value : table) value = round;
    omp_event_handle_t ready;
#pragma omp task detach(ready) depend(out : sum)
    {
    }
#pragma omp target nowait depend(inout : sum) firstprivate(table, scale) map(tofrom : sum)
    for (const long value : table) sum += scale.factor * value + scale.offset;
    for (volatile long& value : table) value = -1;
    static_cast<volatile Scale&>(scale).factor = -1;
    omp_fulfill_event(ready);
#pragma omp taskwait
    expect("sum", sum, 600L * (round * round + 1));
  }
}
