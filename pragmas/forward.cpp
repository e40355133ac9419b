// The functions that only pass their arguments on. They are not inline, because clang wants a
// function and its variants alike in that, and takes no instance of a template for inline.
#include <funnel/convolve.hpp>
#include <funnel/correlate.hpp>
#include <funnel/fma.hpp>

namespace funnel {

void fma(double* values, std::size_t count, int iterations, double r, double s) {
  cpu::fma(values, count, iterations, r, s);
}

void launch_fma(double* values, std::size_t count, int iterations, double r, double s) {
  launch_fma(lane(), values, count, iterations, r, s);
}

void convolve(const float* input, float* output, std::size_t count, const float* filter,
              std::size_t taps) {
  cpu::convolve(input, output, count, filter, taps);
}

void convolve(const double* input, double* output, std::size_t count, const double* filter,
              std::size_t taps) {
  cpu::convolve(input, output, count, filter, taps);
}

void convolve(const float* input, float* output, Size2 size, const float* filter, Size2 taps) {
  cpu::convolve(input, output, size, filter, taps);
}

void convolve(const double* input, double* output, Size2 size, const double* filter, Size2 taps) {
  cpu::convolve(input, output, size, filter, taps);
}

void correlate(const double* region, Size2 region_size, const double* templates,
               Size2 template_size, std::size_t template_count, Match* best) {
  cpu::correlate(region, region_size, templates, template_size, template_count, best);
}

void correlate(const double* regions, Size2 region_size, std::size_t region_count,
               const double* templates, Size2 template_size, std::size_t template_count,
               Match* best) {
  cpu::correlate(regions, region_size, region_count, templates, template_size, template_count,
                 best);
}

void launch_correlate(omp_interop_t interop, const double* region, Size2 region_size,
                      const double* templates, Size2 template_size, std::size_t template_count,
                      Match* best) {
  launch_correlate(interop, region, region_size, 1, templates, template_size, template_count, best);
}

void launch_correlate(const double* regions, Size2 region_size, std::size_t region_count,
                      const double* templates, Size2 template_size, std::size_t template_count,
                      Match* best) {
  launch_correlate(lane(), regions, region_size, region_count, templates, template_size,
                   template_count, best);
}

void launch_correlate(const double* region, Size2 region_size, const double* templates,
                      Size2 template_size, std::size_t template_count, Match* best) {
  launch_correlate(lane(), region, region_size, templates, template_size, template_count, best);
}

}  // namespace funnel
