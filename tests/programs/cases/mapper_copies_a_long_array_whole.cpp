// A mapper over an array with more than 65536 components copies every element. Elements without
// gaps travel in one copy, unless they are mapped apart.
//
// The bound allows one copy for each sample, and one for the pointer of each cell.
// Path: slow_path_tasks == 0, staged_copies <= 14500
#include <vector>

#include "case.hpp"

namespace {

struct Cell {
  long age, count;
  long* values;
};
#pragma omp declare mapper(Cell cell) map(cell, cell.values[ : cell.count])

struct Grid {
  long count;
  Cell* cells;
};
#pragma omp declare mapper(Grid grid) map(grid, grid.cells[ : grid.count])

/// It has five components, so the 65536th is the start of an element.
struct Sample {
  int value, first, second, third;
};
#pragma omp declare mapper(Sample s) map(to : s.value) map(alloc : s.first, s.second, s.third)

void check_samples() {
  constexpr long kSamples = 13200;
  std::vector<Sample> storage(kSamples, {3, 0, 0, 0});
  Sample* const samples = storage.data();
  long copied = 0;
#pragma omp target map(to : samples[ : kSamples]) map(copied)
  for (long i = 0; i < kSamples; ++i) copied += samples[i].value == 3 ? 1 : 0;
  expect("samples", copied, kSamples);
}

void age(Cell* cells, long count) {
#pragma omp target map(tofrom : cells[ : count])
  for (long i = 0; i < count; ++i) {
    ++cells[i].age;
    if (cells[i].count != 0) cells[i].values[0] += cells[i].age;
  }
}

}  // namespace

int main() {
  check_samples();

  constexpr long kCells = 1000, kFew = 100;
  long value = 0;
  std::vector<Cell> storage(kCells);
  Cell* const cells = storage.data();
  for (long i = 0; i < kCells; ++i) cells[i] = {i, 0, nullptr};
  cells[kCells - 1] = {kCells - 1, 1, &value};

  age(cells, kCells);
  for (long i = 0; i < kCells; ++i) expect("age", cells[i].age, i + 1);
  expect("value", value, kCells);
  expect("host pointer", cells[kCells - 1].values == &value, true);
  expect("present", omp_target_is_present(cells, omp_get_default_device()), 0);

  Grid grid{kFew, cells};
#pragma omp target data map(tofrom : grid)
  {
    for (long i = 0; i < kFew; ++i) cells[i].age = -i;
#pragma omp target update to(cells[ : kFew])
    age(cells, kFew);
  }
  for (long i = 0; i < kFew; ++i) expect("age in a grid", cells[i].age, 1 - i);

  for (long i = 0; i < 3; ++i) {
#pragma omp target enter data map(to : cells[i])
    cells[i].age = 99;
  }
#pragma omp target update from(cells[ : 3])
  for (long i = 0; i < 3; ++i) expect("age of a cell that is mapped apart", cells[i].age, 1 - i);
}
