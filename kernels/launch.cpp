// Picks the kernel and the grid for each call.
#include <funnel/fma.hpp>
#include <funnel/launch.hpp>

#include "refuse.hpp"

namespace funnel {

void launch_fma(omp_interop_t interop, double* values, std::size_t count, int iterations, double r,
                double s) {
  kernels::refuse("funnel::fma", kernels::fma_fault(values, count, iterations));
  if (count == 0) return;
  launch(interop, kernels::fma, kernels::fma_grid(count), inout(values, count), count, iterations,
         r, s);
}

void launch_fma(double* values, std::size_t count, int iterations, double r, double s) {
  launch_fma(lane(), values, count, iterations, r, s);
}

void fma(double* values, std::size_t count, int iterations, double r, double s) {
  cpu::fma(values, count, iterations, r, s);
}

}  // namespace funnel
