// A kernel sees what the host has just written to a variable in constant memory. Small uploads may
// go by a kernel, but not these: the emulator faults if a kernel writes constant memory. Each
// kind of update is tried both planned and recorded.
//
// Path: slow_path_tasks == 0, plan_hits >= 100, planned_updates >= 100
#include "case.hpp"

// NOLINTBEGIN(misc-use-internal-linkage): the device image must export them
#pragma omp begin declare target
int few[16];
int many[1024];
#pragma omp allocate(few, many) allocator(omp_const_mem_alloc)
#pragma omp end declare target
// NOLINTEND(misc-use-internal-linkage)

// A construct with a mapper is never planned.
struct WithMapper {
  int value;
};
#pragma omp declare mapper(WithMapper object) map(object.value)

namespace {

int last_value = 0;

/// Gives the host's variables a value that they have not had.
int refill() {
  ++last_value;
  for (int& value : few) value = last_value;
  for (int& value : many) value = last_value;
  return last_value;
}

void count_stale(int* stale, int want) {
#pragma omp target nowait depend(inout : stale[0]) map(alloc : stale[ : 1])
  stale[0] += (few[15] != want ? 1 : 0) + (many[1023] != want ? 1 : 0);
}

}  // namespace

int main() {
  int count = 0;
  int* stale = &count;
  int plain[4] = {};
  WithMapper unplanned{};
#pragma omp target data map(tofrom : stale[ : 1]) map(alloc : plain, unplanned)
  for (int round = 0; round < 30; ++round) {
    int want = refill();
    // One kernel may upload all the items of a construct, so try both orders.
#pragma omp target update to(plain, few, many)
#pragma omp target update to(many, few, plain)
    count_stale(stale, want);
#pragma omp taskwait

    const int before = want;
    want = refill();
    for (int step = 0; step < 4; ++step) count_stale(stale, before);
#pragma omp target update to(few) nowait depend(inout : stale[0])
#pragma omp target update to(many) nowait depend(inout : stale[0])
    for (int step = 0; step < 4; ++step) count_stale(stale, want);
#pragma omp taskwait

    want = refill();
#pragma omp target update to(unplanned, few, many)
    count_stale(stale, want);
#pragma omp taskwait

    for (int step = 0; step < 4; ++step) count_stale(stale, want);
    want = refill();
#pragma omp target update to(unplanned, few, many) nowait depend(inout : stale[0])
    for (int step = 0; step < 4; ++step) count_stale(stale, want);
#pragma omp taskwait

    want = refill();
#pragma omp target map(always, to : plain, few, many) map(alloc : stale[ : 1])
    stale[0] += plain[0] + (few[15] != want ? 1 : 0) + (many[1023] != want ? 1 : 0);

    want = refill();
#pragma omp target update to(few[15 : 1], many[1000 : 24])
    count_stale(stale, want);
#pragma omp taskwait
  }
  expect("stale reads", count, 0);
}
