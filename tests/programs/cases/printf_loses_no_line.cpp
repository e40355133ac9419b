// Every line that a chain of kernels prints arrives, although they are more than the device's
// buffer holds.
// Path: slow_path_tasks == 0, tasks >= 12
#include <funnel/funnel.h>
#include <unistd.h>

#include "case.hpp"

int main() {
  const int kernels = funnel_get_driver() == FUNNEL_DRIVER_NVIDIA ? 300 : 12;
  constexpr int kLines = 1024;
  std::FILE* const file = std::tmpfile();
  dup2(fileno(file), STDOUT_FILENO);
  [[maybe_unused]] char order;
  for (int step = 0; step < kernels; ++step) {
#pragma omp target teams distribute parallel for nowait depend(inout : order)
    for (int i = 0; i < kLines; ++i) printf("step %d cell %d\n", step, i);
  }
#pragma omp taskwait
  std::fflush(stdout);
  expect("fseek", std::fseek(file, 0, SEEK_SET), 0);
  long lines = 0;
  for (int c = std::fgetc(file); c != EOF; c = std::fgetc(file)) lines += c == '\n';
  expect("lines", lines, long{kernels} * kLines);
}
