// Updating a struct in either direction leaves each side's attached pointer pointing at its own
// copy.
//
// Path: tasks == 15, slow_path_tasks == 0, first_runs <= 3, plan_hits >= 3
#include "case.hpp"

struct Field {
  long scale;
  long* cells;
};

int main() {
  long cells[2] = {1, 1};
  Field field{1, cells};
  Field* whole = &field;
#pragma omp target enter data map(to : field, field.cells[ : 2])
  long want = 1;
  for (long round = 2; round <= 6; ++round) {
    field.scale = round;
#pragma omp target update to(whole[ : 1]) nowait depend(inout : field)
#pragma omp target nowait depend(inout : field)
    whole->cells[0] *= whole->scale++;
#pragma omp target update from(whole[ : 1]) nowait depend(inout : field)
#pragma omp taskwait
    expect("scale", field.scale, round + 1);
    expect("host pointer unchanged", field.cells == cells, true);
    expect("host cells untouched", cells[0], 1);
    want *= round;
  }
#pragma omp target exit data map(from : cells)
  expect("device cells", cells[0], want);
}
