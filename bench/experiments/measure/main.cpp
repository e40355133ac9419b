// bench-experiments NAME measures one experiment, for funnel-experiments.
#include <iterator>

#include "cuda/cuda.hpp"
#include "experiments.hpp"
#include "names.hpp"
#include "report.hpp"

namespace funnel::experiments {
namespace {

constexpr void (*kBodies[])(){streams, contexts, funneling, copies, sharing, priority};
static_assert(std::size(kBodies) == kExperiments.size());

void report_device() {
  constexpr std::pair<const char*, cudaDeviceAttr> kLimits[]{
      {"compute_major", cudaDevAttrComputeCapabilityMajor},
      {"compute_minor", cudaDevAttrComputeCapabilityMinor},
      {"multiprocessors", cudaDevAttrMultiProcessorCount},
      {"threads_per_sm", cudaDevAttrMaxThreadsPerMultiProcessor},
      {"blocks_per_sm", cudaDevAttrMaxBlocksPerMultiprocessor},
      {"registers_per_sm", cudaDevAttrMaxRegistersPerMultiprocessor},
      {"shared_bytes_per_sm", cudaDevAttrMaxSharedMemoryPerMultiprocessor},
      {"reserved_shared_bytes_per_block", cudaDevAttrReservedSharedMemoryPerBlock}};
  std::printf("device\t%s\t%s\n", device_name().c_str(), on_gpu() ? "nvidia" : "emulator");
  if (!on_gpu()) return;
  bench::cuda::use_primary_context();
  for (const auto& [name, attribute] : kLimits) {
    std::printf("limit\t%s\t%d\n", name, bench::cuda::device_attribute(attribute));
  }
}

int run(std::string_view name) {
  for (std::size_t index = 0; index < kExperiments.size(); ++index) {
    if (kExperiments[index].name != name) continue;
    if (omp_get_num_devices() == 0) {
      std::fputs("bench-experiments: no offload device; unset OMP_TARGET_OFFLOAD\n", stderr);
      return 1;
    }
    omp_set_default_device(0);
    set_mode(Mode::per_thread);
    // libomptarget starts the device at its first use, and does so before raw CUDA, as in any
    // OpenMP program.
    omp_target_free(omp_target_alloc(1, 0), 0);
    report_device();
    kBodies[index]();
    return 0;
  }
  std::fputs("bench-experiments takes one experiment's name; run funnel-experiments\n", stderr);
  return 2;
}

}  // namespace

std::size_t multiprocessors() {
  if (!on_gpu()) return 2;
  return static_cast<std::size_t>(bench::cuda::device_attribute(cudaDevAttrMultiProcessorCount));
}

}  // namespace funnel::experiments

int main(int argc, char** argv) {
  try {
    return funnel::experiments::run(argc == 2 ? argv[1] : "");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench-experiments: %s\n", error.what());
    return 1;
  }
}
