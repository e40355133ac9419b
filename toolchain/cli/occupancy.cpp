#include "occupancy.hpp"

#include <cuda_occupancy.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "commands.hpp"

namespace funnel::cli {
namespace {

constexpr int kWarp = 32;
constexpr int kMostThreads = 1024;

constexpr Multiprocessor known(unsigned architecture, int threads, int shared_kib) {
  const int reserved = architecture >= 80 ? 1024 : 0;
  return {architecture, threads, shared_kib << 10,
          architecture >= 70 ? (shared_kib << 10) - reserved : 48 << 10, reserved};
}

constexpr Multiprocessor kKnown[]{
    known(50, 2048, 64),   known(52, 2048, 96),  known(60, 2048, 64),   known(61, 2048, 96),
    known(70, 2048, 96),   known(75, 1024, 64),  known(80, 2048, 164),  known(86, 1536, 100),
    known(89, 1536, 100),  known(90, 2048, 228), known(100, 2048, 228), known(103, 2048, 228),
    known(120, 1536, 100), known(121, 1536, 100)};

cudaOccDeviceProp properties_of(const Multiprocessor& sm) {
  cudaOccDeviceProp device;
  device.computeMajor = static_cast<int>(sm.architecture / 10);
  device.computeMinor = static_cast<int>(sm.architecture % 10);
  device.maxThreadsPerBlock = kMostThreads;
  device.maxThreadsPerMultiprocessor = sm.threads;
  device.regsPerBlock = device.regsPerMultiprocessor = sm.registers;
  device.warpSize = kWarp;
  device.sharedMemPerBlock = 48 << 10;
  device.sharedMemPerMultiprocessor = static_cast<std::size_t>(sm.shared_bytes);
  device.numSms = 1;
  device.sharedMemPerBlockOptin = static_cast<std::size_t>(sm.most_shared_bytes_of_block);
  device.reservedSharedMemPerBlock = static_cast<std::size_t>(sm.reserved_shared_bytes_of_block);
  return device;
}

cudaOccResult occupancy_of(const Multiprocessor& sm, const Kernel& kernel) {
  const cudaOccDeviceProp device = properties_of(sm);
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = kMostThreads;
  function.numRegs = kernel.registers;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = static_cast<std::size_t>(kernel.shared_bytes);
  function.numBlockBarriers = kernel.barriers;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, kernel.threads,
                                              function.maxDynamicSharedSizeBytes) !=
      CUDA_OCC_SUCCESS) {
    throw Error{Status::failure,
                fmt::format("the CUDA toolkit that Funnel was built with does not know sm_{}; "
                            "build Funnel with a newer one",
                            sm.architecture)};
  }
  return result;
}

/// What is still free on an SM. The toolkit says what a block takes, after rounding.
class Vacancy {
 public:
  explicit Vacancy(const Multiprocessor& sm)
      : warps_{sm.threads / kWarp}, shared_bytes_{static_cast<std::size_t>(sm.shared_bytes)} {
    const cudaOccResult least = occupancy_of(sm, {.name = "", .threads = 1});
    blocks_ = least.blockLimitBlocks;
    barriers_ = least.blockLimitBarriers;
    // A warp's registers all come from one of the SM's partitions.
    const cudaOccDeviceProp device = properties_of(sm);
    int partitions = 1;
    cudaOccSubPartitionsPerMultiprocessor(&partitions, &device);
    registers_.assign(static_cast<std::size_t>(partitions), sm.registers / partitions);
  }

  /// Places a block, or names the resources that it lacks.
  std::vector<std::string> place(const Kernel& kernel, const cudaOccResult& alone) {
    const int warps = (kernel.threads + kWarp - 1) / kWarp;
    std::vector<int> registers = registers_;
    for (int warp = 0; warp < warps; ++warp) {
      *std::ranges::max_element(registers) -= alone.allocatedRegistersPerBlock / warps;
    }
    std::vector<std::string> lacking;
    if (warps > warps_) lacking.emplace_back("threads");
    if (std::ranges::min(registers) < 0 || alone.blockLimitRegs == 0) {
      lacking.emplace_back("registers");
    }
    if (alone.allocatedSharedMemPerBlock > shared_bytes_ || alone.blockLimitSharedMem == 0) {
      lacking.emplace_back("shared memory");
    }
    if (blocks_ == 0) lacking.emplace_back("blocks");
    if (kernel.barriers > barriers_) lacking.emplace_back("barriers");
    if (!lacking.empty()) return lacking;
    warps_ -= warps;
    registers_ = registers;
    shared_bytes_ -= alone.allocatedSharedMemPerBlock;
    --blocks_;
    barriers_ -= kernel.barriers;
    return {};
  }

 private:
  int warps_;
  std::size_t shared_bytes_;
  int blocks_ = 0;
  int barriers_ = 0;
  std::vector<int> registers_;
};

}  // namespace

Multiprocessor multiprocessor_of(const std::string& architecture) {
  std::string names;
  for (const Multiprocessor& sm : kKnown) {
    const std::string name = fmt::format("sm_{}", sm.architecture);
    if (architecture == name || architecture == name + "a") return sm;
    names += " " + name;
  }
  throw Error{Status::usage, fmt::format("the architecture '{}' is not known; --arch takes:{}",
                                         architecture, names)};
}

Fit fit_alone(const Multiprocessor& sm, const Kernel& kernel) {
  const cudaOccResult result = occupancy_of(sm, kernel);
  Fit fit{result.activeBlocksPerMultiprocessor, {}};
  for (const auto& [factor, name] : {std::pair{OCC_LIMIT_WARPS, "threads"},
                                     {OCC_LIMIT_REGISTERS, "registers"},
                                     {OCC_LIMIT_SHARED_MEMORY, "shared memory"},
                                     {OCC_LIMIT_BLOCKS, "blocks"},
                                     {OCC_LIMIT_BARRIERS, "barriers"}}) {
    if ((result.limitingFactors & factor) != 0) fit.limits.emplace_back(name);
  }
  return fit;
}

std::vector<Fit> fit_together(const Multiprocessor& sm, const std::vector<Kernel>& kernels) {
  Vacancy vacancy{sm};
  std::vector<Fit> fits;
  for (const Kernel& kernel : kernels) {
    const cudaOccResult alone = occupancy_of(sm, kernel);
    Fit& fit = fits.emplace_back();
    while (fit.blocks < kernel.blocks && (fit.limits = vacancy.place(kernel, alone)).empty()) {
      ++fit.blocks;
    }
  }
  return fits;
}

}  // namespace funnel::cli
