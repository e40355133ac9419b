// Finds the template, and its place, that best matches a region.
#pragma once

#include <cstddef>
#include <funnel/device.hpp>
#include <funnel/kernels/correlate.hpp>
#include <funnel/lane.hpp>

#pragma GCC visibility push(default)
namespace funnel {

/// Queues the handwritten kernels on three mapped arrays, with `depend(in : regions[0],
/// templates[0])` and `depend(out : best[0])`.
void launch_correlate(omp_interop_t interop, const double* regions, Size2 region_size,
                      std::size_t region_count, const double* templates, Size2 template_size,
                      std::size_t template_count, Match* best);
void launch_correlate(omp_interop_t interop, const double* region, Size2 region_size,
                      const double* templates, Size2 template_size, std::size_t template_count,
                      Match* best);
void launch_correlate(const double* regions, Size2 region_size, std::size_t region_count,
                      const double* templates, Size2 template_size, std::size_t template_count,
                      Match* best);
void launch_correlate(const double* region, Size2 region_size, const double* templates,
                      Size2 template_size, std::size_t template_count, Match* best);

namespace device {

template <typename = void>
void correlate(const double* regions, Size2 region_size, std::size_t region_count,
               const double* templates, Size2 template_size, std::size_t template_count,
               Match* best) {
  const kernels::Search search{region_size, region_count, template_size, template_count};
  refuse("funnel::correlate", kernels::correlate_fault(regions, templates, search, best));
  for (std::size_t i = 0; i < region_count; ++i) {
    best[i] = kernels::no_match();
    for (std::size_t piece = 0; piece < kernels::count_pieces(search); ++piece) {
      kernels::match_piece(regions + i * region_size.count(), templates, search, piece, best[i]);
    }
  }
}

template <typename = void>
void correlate(const double* region, Size2 region_size, const double* templates,
               Size2 template_size, std::size_t template_count, Match* best) {
  device::correlate(region, region_size, 1, templates, template_size, template_count, best);
}

}  // namespace device

/// Scores each template at each offset where it lies wholly within the region, as the sum of
/// `templates[id][v][w] * region[dv + v][dw + w]`. The highest score wins, and on a tie the lowest
/// (id, dv, dw).
#pragma omp declare variant(launch_correlate) match(construct = {parallel}, device = {kind(host)})
FUNNEL_DEVICE_VARIANTS(correlate)
void correlate(const double* region, Size2 region_size, const double* templates,
               Size2 template_size, std::size_t template_count, Match* best);

/// The same for regions that follow each other in memory, with a match for each.
#pragma omp declare variant(launch_correlate) match(construct = {parallel}, device = {kind(host)})
FUNNEL_DEVICE_VARIANTS(correlate)
void correlate(const double* regions, Size2 region_size, std::size_t region_count,
               const double* templates, Size2 template_size, std::size_t template_count,
               Match* best);

}  // namespace funnel
#pragma GCC visibility pop
