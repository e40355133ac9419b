// A struct that is mapped through a pointer to a pointer gets the data of its member's mapper.
//
// Path: tasks == 0, slow_path_tasks == 0, blocking_constructs == 1
#include "case.hpp"

struct Row {
  int length;
  int* cells;
};
#pragma omp declare mapper(Row row) map(to : row.length) map(from : row.cells[ : 2])

struct Table {
  int before;
  Row row;
  int after;
};

int main() {
  if (__clang_major__ >= 22) return 78;
  int cells[2]{};
  Table table{1, {222, cells}, 3};
  Table* pointer = &table;
  Table** handle = &pointer;
  int length = 0;
#pragma omp target map(tofrom : handle[0][0]) map(from : length)
  {
    length = handle[0][0].row.length;
    handle[0][0].row.cells[1] = 40;
  }
  expect("length on the device", length, 222);
  expect("cell", cells[1], 40);
}
