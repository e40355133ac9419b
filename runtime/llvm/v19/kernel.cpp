#include "llvm/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <string>

#include "llvm/kernel_info.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"

namespace funnel::llvm {
namespace {

constexpr std::uint32_t kWarp = 32;
constexpr std::uint32_t kDefaultThreads = 128;
constexpr std::uint64_t kDefaultBlocks = 3200;
constexpr std::uint32_t kMostBlocks = INT32_MAX;

/// libomptarget's own buffers are no larger, but for the one in which it packs firstprivates.
constexpr std::size_t kLargestOwnBuffer = 4 * kKiB;
/// It packs those of up to this size, each with its padding.
constexpr std::size_t kLargestPackedPrivate = 1024;

/// The header of a teams reduction. The kernel leaves both counts at 0 when it ends.
struct LaunchEnvironment {
  std::uint32_t arrivals;
  std::uint32_t rounds;
  std::uint64_t reduction_buffer;
};

std::uint64_t divide_up(std::uint64_t count, std::uint64_t size) {
  return ((count - 1) / size) + 1;
}

}  // namespace

GridRule::GridRule(const KernelEnvironment& environment, std::uint32_t most_threads)
    : most_threads_{environment.most_threads > 0
                        ? std::min(static_cast<std::uint32_t>(environment.most_threads),
                                   most_threads)
                        : most_threads},
      preferred_threads_{std::max(
          static_cast<std::uint32_t>(std::max(environment.least_threads, 0)), kDefaultThreads)},
      execution_mode_{environment.execution_mode} {}

driver::Geometry GridRule::operator()(const GridRequest& request) const {
  // A generic kernel has one more warp, for its main thread.
  std::uint32_t limit = request.thread_limit;
  if (limit != 0 && execution_mode_ == KernelEnvironment::kGeneric) limit += kWarp;
  std::uint32_t threads = std::min(most_threads_, limit != 0 ? limit : preferred_threads_);
  if (request.teams != 0) {
    return {std::min(request.teams, kMostBlocks), threads, request.dynamic_memory};
  }

  const std::uint64_t trips = request.trip_count;
  if (v22::kHasKernelsWithoutLoop && execution_mode_ == v22::kWithoutLoop) {
    return {static_cast<std::uint32_t>(trips != 0 ? divide_up(trips, threads) : 1), threads,
            request.dynamic_memory};
  }
  std::uint64_t blocks = trips != 0 ? trips : kDefaultBlocks;
  if (trips != 0 && execution_mode_ == KernelEnvironment::kSpmd) {
    // A short loop is spread over many small blocks, unless the program chose their size.
    if (limit == 0 && trips < kDefaultBlocks * threads) {
      const auto spread = std::bit_ceil(divide_up(trips, kDefaultBlocks));
      threads = std::min(threads, std::max(static_cast<std::uint32_t>(spread), kWarp));
    }
    blocks = divide_up(trips, threads);
  }
  return {static_cast<std::uint32_t>(std::min(blocks, kDefaultBlocks)), threads,
          request.dynamic_memory};
}

bool GridRule::applies() {
  constexpr std::array kSettings{"OMP_NUM_TEAMS", "OMP_TEAMS_THREAD_LIMIT",
                                 "LIBOMPTARGET_SHARED_MEMORY_SIZE",
                                 "LIBOMPTARGET_MIN_THREADS_FOR_LOW_TRIP_COUNT",
                                 "LIBOMPTARGET_REUSE_BLOCKS_FOR_HIGH_TRIP_COUNT"};
  return std::ranges::none_of(
      kSettings, [](const char* name) { return environment_variable(name) != nullptr; });
}

std::optional<KernelEnvironment> kernel_environment(const Cubin& cubin, std::string_view kernel) {
  return cubin.variable<KernelEnvironment>(std::string{kernel} + "_kernel_environment");
}

KernelMode mode_of(const Cubin& cubin, std::string_view kernel) {
  const auto environment = kernel_environment(cubin, kernel);
  if (!environment || (environment->execution_mode & KernelEnvironment::kGeneric) == 0)
    return KernelMode::spmd;
  return environment->execution_mode == KernelEnvironment::kGeneric ? KernelMode::generic
                                                                    : KernelMode::converted;
}

bool takes_any_grid(const Cubin& cubin, std::string_view kernel) {
  const auto environment = kernel_environment(cubin, kernel);
  return environment && environment->execution_mode == KernelEnvironment::kSpmd &&
         cubin.has_symbol(std::string{kernel} + "_any_grid");
}

// If files with and without link-time optimisation define the kernel, nvlink may keep the mark of
// one and the code of another.
bool awaits_predecessor(const Cubin& cubin, std::string_view kernel) {
  return cubin.has_symbol(std::string{kernel} + "_awaits_predecessor") &&
         has_dependency_wait(cubin.code_of(kernel));
}

std::optional<OwnGrid> own_grid(const Cubin& cubin, std::string_view kernel) {
  return cubin.variable<OwnGrid>(std::string{kernel} + "_own_grid");
}

// libomptarget passes {POINTER, buffer, SIZE, &size, END}. After version 19, it may launch a bare
// kernel in up to three dimensions.
driver::Launch decode_launch(CUfunction function, Dim3 blocks, Dim3 threads,
                             std::uint32_t shared_bytes, void* const* extra) {
  const bool has_buffer = extra != nullptr && extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER &&
                          extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE;
  const std::size_t size = has_buffer ? *static_cast<const std::size_t*>(extra[3]) : 0;
  const std::uint32_t most_in_height = v22::kMayLaunchInThreeDimensions ? UINT16_MAX : 1;
  if (!has_buffer || size % sizeof(std::uint64_t) != 0 ||
      std::max({blocks.y, blocks.z, threads.y, threads.z}) > most_in_height) {
    throw Error{fmt::format(
        "libomptarget launched a kernel in a way that LLVM {0}'s does not; use an unchanged LLVM "
        "{0}, or run with FUNNEL_MODE=off",
        kVersion)};
  }
  const auto narrow = [](std::uint32_t count) { return static_cast<std::uint16_t>(count); };
  const auto* const slots = static_cast<const std::uint64_t*>(extra[1]);
  return {function,
          {blocks.x, threads.x, shared_bytes, narrow(blocks.y), narrow(blocks.z), narrow(threads.y),
           narrow(threads.z)},
          {slots, slots + (size / sizeof *slots)}};
}

bool may_upload_own_buffer(const MapItems& items, std::size_t size) {
  if (size <= kLargestOwnBuffer) return true;
  const auto privates = std::ranges::count_if(items, &MapItem::is_firstprivate);
  return size <= static_cast<std::size_t>(privates) * 2 * kLargestPackedPrivate;
}

std::size_t largest_block_kept() {
  static const std::size_t largest = [] {
    const char* const setting = environment_variable("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD");
    return setting != nullptr ? std::strtoull(setting, nullptr, 10) : 8 * kKiB;
  }();
  return largest;
}

std::size_t teams_reduction::buffer_bytes(const KernelEnvironment& environment) {
  return std::size_t{environment.reduction_size} * environment.reduction_slots;
}

std::uint64_t teams_reduction::no_header() { return UINT64_MAX; }

void teams_reduction::write_header(std::span<std::byte> header, CUdeviceptr buffer) {
  const LaunchEnvironment environment{0, 0, buffer};
  std::memcpy(header.data(), &environment, sizeof environment);
}

}  // namespace funnel::llvm
