// The CPU bodies, each compiled for three instruction sets. The loader picks one.
#include <funnel/kernels/fma.hpp>

#include "refuse.hpp"

#define FUNNEL_CLONED [[gnu::target_clones("avx512f", "fma", "default")]]

namespace funnel::cpu {
namespace {

FUNNEL_CLONED void run_fma(double* values, std::size_t count, int iterations, double r, double s) {
  constexpr int kLanes = 16;
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    kernels::fma_values<kLanes>(values + i, iterations, r, s);
  for (; i < count; ++i) kernels::fma_values<1>(values + i, iterations, r, s);
}

}  // namespace

void fma(double* values, std::size_t count, int iterations, double r, double s) {
  kernels::refuse("funnel::fma", kernels::fma_fault(values, count, iterations));
  run_fma(values, count, iterations, r, s);
}

}  // namespace funnel::cpu
