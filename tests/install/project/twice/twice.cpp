#include "twice.hpp"

#include <funnel/launch.hpp>

extern const funnel::Kernel<int*> twice_kernel;

int twice_the_next(int value) {
#pragma omp target data map(tofrom : value)
  {
#pragma omp target nowait depend(inout : value) map(tofrom : value)
    value += omp_is_initial_device() != 0 ? 0 : 1;
    funnel::launch(twice_kernel, {1, 1}, funnel::inout(&value, 1));
#pragma omp taskwait
  }
  return value;
}
