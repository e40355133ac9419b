// A pointer is attached when a construct maps it or its target afresh, and the host's stays as it
// is. Regions that name a pointer's target still run from plans.
//
// Path: slow_path_tasks == 0, plan_hits >= 21
#include "case.hpp"

namespace {

constexpr int kCount = 64, kRounds = 8;

struct Row {
  long step;
  long* cells;
  long turns;

  void advance() {
#pragma omp target map(tofrom : step, cells[ : kCount], turns)
    cells[kCount - 1] += step, ++turns;
  }
};

void add_one(long* cells) {
#pragma omp target map(tofrom : cells[ : kCount])
  ++cells[kCount - 1];
}

}  // namespace

int main() {
  long first[kCount]{}, second[kCount]{};
  Row row{2, first, 0};
  for (int round = 0; round < kRounds; ++round) row.advance();
  expect("both are new", first[kCount - 1], 2 * kRounds);

#pragma omp target data map(tofrom : first, second)
  for (int round = 0; round < kRounds; ++round) {
    row.cells = round % 2 == 0 ? first : second;
    row.advance();
    add_one(second);
  }
  expect("the pointer is new", first[kCount - 1], 3 * kRounds);
  expect("and follows the host's", second[kCount - 1], 2 * kRounds);

#pragma omp target data map(tofrom : row)
  for (int round = 0; round < kRounds; ++round) {
#pragma omp target data map(tofrom : row.cells[ : kCount])
#pragma omp target
    row.cells[0] += row.step;
  }
  expect("the target is new", second[0], 2 * kRounds);
  expect("the host's pointer", row.cells == second, true);
  expect("turns", row.turns, 2 * kRounds);
}
