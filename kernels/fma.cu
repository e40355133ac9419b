#include <algorithm>
#include <funnel/kernel.cuh>
#include <funnel/kernels/fma.cuh>

namespace funnel::kernels {
namespace {

void fma_twin(const Grid& grid, double* values, std::size_t count, int iterations, double r,
              double s) {
  cpu::fma(values, std::min(count, std::size_t{grid.blocks.x} * grid.threads.x), iterations, r, s);
}

}  // namespace

constinit const Kernel<double*, std::size_t, int, double, double> fma =
    kernel<fma_on_gpu, fma_twin>("funnel::fma");

}  // namespace funnel::kernels
