#include "capture/geometry.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

namespace funnel::capture {
namespace {

constexpr std::uint32_t kWarp = 32;
constexpr std::uint32_t kDefaultThreads = 128;
constexpr std::uint64_t kDefaultBlocks = 3200;
constexpr std::uint32_t kMostBlocks = INT32_MAX;

std::uint64_t divide_up(std::uint64_t count, std::uint64_t size) {
  return ((count - 1) / size) + 1;
}

}  // namespace

GeometryRule::GeometryRule(const abi::KernelEnvironment& environment, std::uint32_t most_threads)
    : most_threads_{environment.most_threads > 0
                        ? std::min(static_cast<std::uint32_t>(environment.most_threads),
                                   most_threads)
                        : most_threads},
      preferred_threads_{std::max(
          static_cast<std::uint32_t>(std::max(environment.least_threads, 0)), kDefaultThreads)},
      execution_mode_{environment.execution_mode} {}

driver::Geometry GeometryRule::operator()(const GeometryRequest& request) const {
  // A generic kernel has one more warp, for its main thread.
  std::uint32_t limit = request.thread_limit;
  if (limit != 0 && execution_mode_ == abi::KernelEnvironment::kGeneric) limit += kWarp;
  std::uint32_t threads = std::min(most_threads_, limit != 0 ? limit : preferred_threads_);
  if (request.teams != 0) {
    return {std::min(request.teams, kMostBlocks), threads, request.dynamic_memory};
  }

  const std::uint64_t trips = request.trip_count;
  std::uint64_t blocks = trips != 0 ? trips : kDefaultBlocks;
  if (trips != 0 && execution_mode_ == abi::KernelEnvironment::kSpmd) {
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

bool GeometryRule::applies() {
  constexpr std::array kSettings{"OMP_NUM_TEAMS", "OMP_TEAMS_THREAD_LIMIT",
                                 "LIBOMPTARGET_SHARED_MEMORY_SIZE",
                                 "LIBOMPTARGET_MIN_THREADS_FOR_LOW_TRIP_COUNT",
                                 "LIBOMPTARGET_REUSE_BLOCKS_FOR_HIGH_TRIP_COUNT"};
  return std::ranges::none_of(kSettings,
                              [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace funnel::capture
