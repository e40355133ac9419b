// A CUDA driver that runs on CPUs. There is one emulator in a process, as there is one driver.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "driver/activity.hpp"
#include "driver/emulator/calls/limits.hpp"
#include "driver/table.hpp"

namespace funnel::emulator {

/// With a seed, fresh and freed memory is filled with this: a NaN as a float and as a double.
inline constexpr std::uint32_t kPoison = 0xFFF5A5A5;

/// How many threads a whole device runs at once.
inline constexpr std::size_t kResidentThreads = 8192;

/// A context can always have this many streams. Another needs kRoomForStream free bytes on the
/// device, although it takes none.
inline constexpr std::size_t kStreamsOnFullDevice = 8;
inline constexpr std::size_t kRoomForStream = std::size_t{2} << 20U;

/// Each printf of a kernel takes at least this much of CU_LIMIT_PRINTF_FIFO_SIZE, which is 1 MiB.
inline constexpr std::size_t kSmallestPrintfRecord = 256;

struct Options {
  /// With a seed, work is delayed and runs in any order that CUDA allows.
  std::optional<std::uint64_t> seed{};
  int devices = 1;
  /// Bytes of memory on each device.
  std::size_t memory = std::size_t{8} << 30U;
  /// Whether the devices say that they use the host's page tables, as Grace Hopper's does.
  bool shares_page_tables = false;
  /// The driver call with this number, counted from 1, fails and has no effect: an allocation with
  /// CUDA_ERROR_OUT_OF_MEMORY, any other call with CUDA_ERROR_UNKNOWN. These are not counted:
  /// stream and event queries, cuCtxGetCurrent, cuCtxGetId, cuDevicePrimaryCtxReset,
  /// cuThreadExchangeStreamCaptureMode and the texts of errors.
  std::optional<std::uint64_t> fail_call{};
  /// The edge with this number, counted from 1 over stream waits and graph edges, is ignored.
  std::optional<std::uint64_t> drop_edge{};
};

/// Starts afresh with these options and returns the emulator's driver table, already initialised.
/// Registered twins are kept. No other thread may be in a driver call.
[[nodiscard]] driver::Table start(const Options& options);

/// Ends the emulator's threads, after the kernels that are running. Work that has not run is
/// discarded. Handles and memory stay valid, and new work starts the threads again.
void stop();

/// From now on the sink gets every kernel and copy, from a worker, as soon as it has run.
void report_activities(driver::ActivitySink sink);

/// The calls that count towards Options::fail_call, since start().
[[nodiscard]] std::uint64_t calls_made();

/// The edges that count towards Options::drop_edge, since start().
[[nodiscard]] std::uint64_t edges_made();

/// Acts as if the calling thread had begun to capture a stream of its own, in CUDA's global mode.
/// Until end_capture(), a call that allocates, frees, loads, queries or waits fails and invalidates
/// the capture, unless its thread's capture mode allows it. No mode allows cuCtxSynchronize.
void begin_capture();

/// Returns CUDA_ERROR_STREAM_CAPTURE_INVALIDATED if a call has disturbed the capture.
[[nodiscard]] CUresult end_capture();

/// Names the CPU's image that holds the twins of a cubin's kernels and variables. A module loaded
/// from `cubin.data()` then runs them. The devices report the compute capability `sm` (90 for 9.0).
void register_twin_image(std::span<const std::byte> cubin, unsigned sm,
                         std::span<const std::byte> twin);

struct Geometry {
  unsigned blocks;
  unsigned threads;
};

/// The CPU twin of a handwritten kernel. It gets the launch's parameter buffer.
using Twin = void (*)(Geometry geometry, std::span<const std::byte> parameters);

/// What a kernel needs of a device. A cubin states this for each of its kernels.
struct Resources {
  /// The stack of one thread. If that is more than the context's CU_LIMIT_STACK_SIZE, a launch or
  /// an executable graph first raises the limit, which takes device memory for kResidentThreads.
  std::size_t frame_bytes = 0;
  /// Its launch bounds. A launch with more threads in a block is refused.
  unsigned most_threads = kMaxBlockThreads;

  struct Parameter {
    std::size_t offset;
    std::size_t size;
  };
  std::vector<Parameter> parameters{};
  /// With any dynamic shared memory, it waits for the kernels from which it has programmatic edges.
  bool awaits_predecessor = false;
};

/// Makes a function that can be launched in any context.
[[nodiscard]] CUfunction register_twin(std::string_view name, Twin twin, Resources resources = {});
[[nodiscard]] CUfunction register_twin(const KernelCode& code);

/// A kernel's printf. A twin image's calls of printf come here, and a registered twin may call it.
/// The context keeps the text until a call that synchronises, finds a stream idle, copies and
/// blocks, or loads or unloads a module, until a host function starts, or until the context ends.
/// The query of an event prints nothing. A full buffer loses its oldest text.
void print(std::string text);

}  // namespace funnel::emulator
