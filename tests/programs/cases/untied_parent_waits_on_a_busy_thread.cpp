// An untied task may start on a thread that has suspended an unrelated tied task. No tied child of
// it may run there, so what it waits for must not be tied. Target tasks are untied.
//
// Path: tasks == 20, tokens >= 6, slow_host_body >= 6, slow_path_tasks <= 12
#include "case.hpp"
#include "strangers.hpp"

namespace {

void check_each_kind() {
  int value = 0;
  run_among_strangers([&] {
#pragma omp taskgroup
#pragma omp target nowait map(tofrom : value)
    value += 1;
  });
  expect("after a taskgroup", value, 1);

  run_among_strangers([&] {
#pragma omp target nowait if (false) map(tofrom : value)
    value += 10;
#pragma omp taskwait
  });
  expect("after a region on the host", value, 11);

  run_among_strangers([&] {
#pragma omp task untied depend(out : value) shared(value)
    value += 100;
#pragma omp target nowait depend(inout : value) map(tofrom : value)
    value *= 2;
#pragma omp taskwait
  });
  expect("behind a host task", value, 222);

  run_among_strangers([&] {
#pragma omp taskgroup
#pragma omp task if (false) shared(value)
#pragma omp target nowait map(tofrom : value)
    value += 1000;
  });
  expect("from a tied child that has ended", value, 1222);

  run_among_strangers([&] {
#pragma omp target nowait if (false) map(tofrom : value)
    {
#pragma omp task shared(value)
      value += 10000;
#pragma omp taskwait
    }
#pragma omp taskwait
  });
  expect("after a region on the host that has a tied child", value, 11222);

  run_among_strangers([&] {
    omp_event_handle_t event{};
#pragma omp task untied detach(event) depend(out : value)
    {
    }
#pragma omp taskwait nowait depend(inout : value)
    omp_fulfill_event(event);
#pragma omp taskwait
    value += 100000;
  });
  expect("after a taskwait that does not wait", value, 111222);
}

}  // namespace

int main() {
  // The first run of each body takes another path.
  for (int round = 0; round < 4; ++round) check_each_kind();
}
