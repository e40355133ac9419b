// An array goes through the GPU in chunks. One chunk is copied in while another is computed and a
// third is copied out. `nowait` is all that it takes: there are no streams and no order of issue.
#include <omp.h>

#include <cstddef>
#include <cstdio>
#include <funnel/funnel.hpp>
#include <vector>

namespace {

constexpr std::size_t kChunk = std::size_t{1} << 18;
constexpr std::size_t kSize = 16 * kChunk;

void square(const unsigned* input, unsigned* output) {
  for (std::size_t first = 0; first < kSize; first += kChunk) {
    const unsigned* const in = input + first;
    unsigned* const out = output + first;
#pragma omp target teams distribute parallel for nowait map(to : in[ : kChunk]) \
    map(from : out[ : kChunk])
    for (std::size_t i = 0; i < kChunk; ++i) out[i] = in[i] * in[i];
  }
#pragma omp taskwait
}

template <typename Vector>
bool run_with(const char* memory) {
  Vector input(kSize), output(kSize);
  square(input.data(), output.data());  // warms up
  for (unsigned i = 0; i < kSize; ++i) input[i] = i + 1;

  const double start = omp_get_wtime();
  square(input.data(), output.data());
  const double seconds = omp_get_wtime() - start;

  bool right = true;
  for (unsigned i = 0; i < kSize; ++i) right &= output[i] == (i + 1) * (i + 1);
  std::printf("%s: %.1f GB/s, %s\n", memory, 2 * kSize * sizeof(unsigned) / seconds / 1e9,
              right ? "ok" : "WRONG");
  return right;
}

}  // namespace

int main() {
  // Funnel stages ordinary memory through pinned buffers. Memory that is pinned saves that copy.
  const bool pageable = run_with<std::vector<unsigned>>("pageable");
  const bool pinned = run_with<std::vector<unsigned, funnel::PinnedAllocator<unsigned>>>("pinned");
  return pageable && pinned ? 0 : 1;
}
