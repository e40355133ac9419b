// An `always` upload of a struct leaves its attached pointer alone, also in a region that first ran
// before the pointer was attached.
//
// Path: slow_path_tasks == 0, plan_hits >= 6, planned_mappings >= 4
#include "case.hpp"

namespace {

struct Row {
  long is_attached;
  long* cells;
};

void add_one(Row& row) {
#pragma omp target map(always, to : row)
  if (row.is_attached != 0) ++row.cells[0];
}

}  // namespace

int main() {
  // LLVM 19 overwrites the pointer.
  if (__clang_major__ < 22) return 79;
  long cells[4]{};
  Row row{0, cells};
#pragma omp target enter data map(to : row)
  for (int round = 0; round < 3; ++round) add_one(row);

  row.is_attached = 1;
#pragma omp target update to(row)
#pragma omp target enter data map(to : row.cells[ : 4])
  for (int round = 0; round < 3; ++round) add_one(row);
  for (int round = 0; round < 3; ++round) {
#pragma omp target data map(always, to : row)
    add_one(row);
  }
  expect("the host's cell", cells[0], 0);
#pragma omp target exit data map(from : row.cells[ : 4])
  expect("the device's cell", cells[0], 6);
}
