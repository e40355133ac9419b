// The OpenMP runtime that twins run on. Teams run one after another, with one thread each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "driver/emulator/emulator.hpp"
#include "driver/emulator/twin/invoke.hpp"

namespace funnel::emulator {

struct DeviceIdentity {
  int number;
  int count;
};

/// What the OpenMP calls of a running kernel answer from.
struct KernelState {
  DeviceIdentity device;
  Geometry geometry;
  std::span<std::byte> shared_memory;
  /// The routines that the image imports and the emulator lacks, for the error message.
  std::string_view unanswered;

  int teams = 1;
  int team = 0;
  /// From a thread_limit clause, or 0.
  int thread_limit = 0;
  /// The number of enclosing parallel regions.
  int level = 0;
  bool in_final_task = false;
};

/// That of the kernel that this thread is running.
inline thread_local KernelState kernel_state{};

/// The first two parameters of most routines that clang calls. The emulator needs neither.
struct SourceLocation;
using ThreadId = std::int32_t;

/// Runs `code` on this thread as a kernel that starts in the given state.
void run_kernel(const KernelState& state, Code code, std::span<Word> arguments);

/// What a twin's import is to be bound to: the emulator's own routine, or null if it has none.
[[nodiscard]] Code find_answer(std::string_view import);

/// Whether the import belongs to the host's OpenMP libraries, which no twin may enter.
[[nodiscard]] bool is_openmp_routine(std::string_view import);

/// Stands in for an OpenMP routine that has no answer. It prints why, and fails the kernel.
[[noreturn]] void unanswered_routine();

}  // namespace funnel::emulator
