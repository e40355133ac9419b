// The launching versions, through an interop object.
#include <funnel/pragmas.hpp>

#include "checks.hpp"
#include "plans.hpp"

namespace funnel {

void launch_fma(omp_interop_t interop, double* values, std::size_t count, int iterations, double r,
                double s) {
  kernels::check_fma(values, count, iterations);
  if (count == 0) return;
  launch(interop, kernels::fma, kernels::fma_grid(count), inout(values, count), count, iterations,
         r, s);
}

template <Real T>
void launch_convolve(omp_interop_t interop, const T* input, T* output, Size2 size, const T* filter,
                     Size2 taps) {
  kernels::check_convolve(input, output, size, filter, taps);
  if (size.count() == 0) return;
  const auto [kernel, grid] = kernels::plan_convolve<T>(size, taps);
  launch(interop, *kernel, grid, in(input, size.count()), out(output, size.count()), size,
         in(filter, taps.count()), taps);
}

template void launch_convolve(omp_interop_t, const float*, float*, Size2, const float*, Size2);
template void launch_convolve(omp_interop_t, const double*, double*, Size2, const double*, Size2);

void launch_correlate(omp_interop_t interop, const double* regions, Size2 region_size,
                      std::size_t region_count, const double* templates, Size2 template_size,
                      std::size_t template_count, Match* best) {
  const kernels::Search search{region_size, region_count, template_size, template_count};
  kernels::check_correlate(regions, templates, search, best);
  if (region_count == 0) return;
  const auto scores = kernels::plan_scores(search);
  const auto clear = kernels::plan_clear(region_count);
  const auto parts = static_cast<unsigned>(scores.grid.blocks.x / region_count);
  launch(interop, *clear.kernel, clear.grid, out(best, region_count), region_count);
  launch(interop, *scores.kernel, scores.grid, in(regions, region_count * region_size.count()),
         in(templates, template_count * template_size.count()), search, parts,
         inout(best, region_count));
}

}  // namespace funnel
