// Updates and kernels that share one inout token run in program order, across function calls;
// the token itself is never mapped.
//
// Path: tasks == 480, slow_path_tasks == 0, first_runs <= 12, inline_waits == 0, tokens >= 3
// Path: plan_hits >= 220
#include "case.hpp"

namespace {

struct Cell {
  char token;
  long current, voltage;
};

void advance(char* token, long* current, long* voltage) {
#pragma omp target update to(current[ : 1]) nowait depend(inout : token[0])
#pragma omp target nowait depend(inout : token[0])
  {
    spin(1);
    voltage[0] += current[0];
  }
#pragma omp target nowait depend(inout : token[0])
  voltage[0] = 3 * voltage[0] % 1000003;
#pragma omp target update from(voltage[ : 1]) nowait depend(inout : token[0])
}

}  // namespace

int main() {
#pragma omp parallel num_threads(3)
  {
    Cell cell{};
    long want = 0, *current = &cell.current, *voltage = &cell.voltage;
#pragma omp target data map(to : current[ : 1], voltage[ : 1])
    for (int step = 1; step <= 40; ++step) {
      cell.current = step + omp_get_thread_num();
      want = 3 * (want + cell.current) % 1000003;
      advance(&cell.token, current, voltage);
#pragma omp taskwait depend(inout : cell.token)
      expect("voltage", cell.voltage, want);
    }
  }
}
