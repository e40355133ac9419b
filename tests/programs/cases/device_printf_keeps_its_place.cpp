// What a construct without nowait prints comes out between the host's lines before and after it.
//
// Path: slow_path_tasks == 0, blocked_by_output == 20
#include <unistd.h>
#include "case.hpp"

int main() {
  FILE* file = std::tmpfile();
  dup2(fileno(file), STDOUT_FILENO);
  for (int line = 0; line < 40; line += 2) {
#pragma omp target
    spin(1), printf("%d\n", line);
    std::printf("%d\n", line + 1);
  }
  std::fflush(stdout);
  expect("seeking", std::fseek(file, 0, SEEK_SET), 0);
  for (int line = 0; line < 40; ++line) {
    int got = -1;
    expect("line", std::fscanf(file, "%d", &got) == 1 ? got : -1, line);
  }
}
