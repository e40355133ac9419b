// A pointer to unmapped data reaches the kernel as it is, and is translated once its data is
// mapped.
//
// Path: tasks == 35, slow_path_tasks == 0, first_runs <= 1, inline_waits == 0, plan_hits >= 20
#include "case.hpp"

namespace {

bool is_translated(const long* pointer, long* answer) {
  const auto on_host = reinterpret_cast<unsigned long>(pointer);
#pragma omp target nowait depend(out : answer[0])
  answer[0] = reinterpret_cast<unsigned long>(pointer) != on_host && pointer != nullptr;
#pragma omp target update from(answer[ : 1]) depend(inout : answer[0])
  return answer[0] != 0;
}

}  // namespace

int main() {
  long data[4] = {}, answer[1] = {};
#pragma omp target data map(alloc : answer)
  for (int round = 0; round < 5; ++round) {
    for (int again = 0; again < 3; ++again) expect("before", is_translated(data, answer), false);
#pragma omp target data map(alloc : data)
    for (int again = 0; again < 3; ++again)
      expect("while mapped", is_translated(data, answer), true);
    expect("null pointer", is_translated(nullptr, answer), false);
  }
}
