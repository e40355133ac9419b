// Copying back a column with more rows than there are staging buffers stages every row all the
// same.
//
// Path: slow_path_tasks == 0, staged_copies >= 34000, bulk_copies == 0
#include "case.hpp"

int main() {
  constexpr int kRows = 34000;
  static int table[kRows][2];
#pragma omp target data map(alloc : table)
  {
#pragma omp target
    for (int row = 0; row < kRows; ++row) table[row][0] = table[row][1] = row + 1;
#pragma omp target update from(table[0 : kRows][1 : 1])
  }
  for (int row = 0; row < kRows; ++row) {
    expect("the column", table[row][1], row + 1);
    expect("the gap", table[row][0], 0);
  }
}
