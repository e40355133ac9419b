// Target tasks, dependences and taskwait work from the constructor and destructor of an object
// with static storage duration, before and after main.
//
// Path: tasks == 6, slow_path_tasks == 0, first_runs <= 2, inline_waits == 0
#include "case.hpp"

namespace {

long step(long value) {
#pragma omp target nowait depend(inout : value) map(tofrom : value)
  {
    spin(5);
    value += 1;
  }
#pragma omp target nowait depend(inout : value) map(tofrom : value)
  value *= 10;
#pragma omp taskwait
  return value;
}

struct Library {
  long state = step(0);
  ~Library() { expect("in the destructor", step(state), 1110); }
} library;

}  // namespace

int main() {
  expect("in the constructor", library.state, 10);
  library.state = step(library.state);
  expect("in main", library.state, 110);
}
