// Through a chain of nowait tasks, a mapper attaches pointer members on the device, and copying
// the struct back leaves the host's pointers as they were.
//
// Path: tasks == 20, slow_path_tasks == 0, first_runs <= 1, inline_waits == wait_for_host_data
// Path: wait_for_host_data >= 1
#include <vector>

#include "case.hpp"

struct Walker {
  int n, age;
  int* position;
};
#pragma omp declare mapper(Walker w) map(w, w.position[ : w.n])

int main() {
  constexpr int n = 256, steps = 20;
  std::vector<int> storage(n, 1);
  Walker w{n, 0, storage.data()};
  const int* host_pointer = w.position;
  for (int step = 0; step < steps; ++step) {
#pragma omp target nowait depend(inout : w) map(tofrom : w)
    {
      spin(2);
      ++w.age;
      for (int i = 0; i < w.n; ++i) w.position[i] += w.age;
    }
  }
#pragma omp taskwait
  expect("host pointer unchanged", w.position == host_pointer, true);
  expect("age", w.age, steps);
  for (int i = 0; i < n; ++i) expect("position", storage[i], 1 + steps * (steps + 1) / 2);
}
