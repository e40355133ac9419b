// A struct with an attached pointer lives in pinned memory. Copies of it, and of a part of it, take
// effect in the order of their tasks.
//
// Path: tasks == 100, slow_path_tasks == 0, first_runs <= 5, plan_hits >= 34
#include "case.hpp"

extern "C" void* llvm_omp_target_alloc_host(size_t size, int device);
extern "C" void llvm_omp_target_free_host(void* memory, int device);

struct Field {
  long step;
  long* cells;
};

int main() {
  const int device = omp_get_default_device();
  auto* field = static_cast<Field*>(llvm_omp_target_alloc_host(sizeof(Field), device));
  long cells[4] = {};
  *field = {0, cells};
  long* step = &field->step;
#pragma omp target enter data map(to : field[ : 1])
#pragma omp target enter data map(to : field->cells[ : 4])
  for (int round = 1; round <= 20; ++round) {
#pragma omp target nowait depend(inout : step[0])
    {
      spin(1);
      ++step[0];
    }
#pragma omp target update from(field[ : 1]) nowait depend(inout : step[0])
#pragma omp target update to(step[ : 1]) nowait depend(inout : step[0])
#pragma omp target nowait depend(inout : step[0])
    ++step[0];
#pragma omp target update from(step[ : 1]) nowait depend(inout : step[0])
#pragma omp taskwait
    expect("step", field->step, 2L * round);
    expect("pointer", field->cells == cells, true);
  }
#pragma omp target exit data map(delete : field->cells[ : 4])
#pragma omp target exit data map(delete : field[ : 1])
  llvm_omp_target_free_host(field, device);
}
