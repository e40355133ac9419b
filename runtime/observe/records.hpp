// What is known about a run.
#pragma once

#include <cstdint>
#include <deque>
#include <funnel/funnel.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "driver/activity.hpp"
#include "llvm/layouts.hpp"
#include "llvm/place.hpp"
#include "llvm/types.hpp"
#include "observe/time_use.hpp"
#include "support/counters.hpp"

namespace funnel::observe {

using driver::Activity;
using driver::Time;
using Duration = Time::duration;

enum class Family : std::uint8_t { target, host_task, wait, other };

/// What a kind of construct is called in the outputs, and how they treat it.
struct Label {
  /// A literal.
  const char* name;
  Family family;
};

inline constexpr Label kTarget{"target", Family::target};
inline constexpr Label kTargetNowait{"target nowait", Family::target};
inline constexpr Label kTask{"task", Family::host_task};
inline constexpr Label kTaskwait{"taskwait", Family::wait};
inline constexpr Label kTaskwaitDepend{"taskwait depend", Family::wait};
inline constexpr Label kTaskgroup{"taskgroup", Family::wait};
inline constexpr Label kInterop{"interop", Family::other};
inline constexpr Label kInteropNowait{"interop nowait", Family::other};
inline constexpr Label kLaunch{"launch", Family::other};
inline constexpr Label kClockRead{"clock read", Family::wait};

/// How a construct repeats work on an array.
enum class Repetition : std::uint8_t {
  /// It uploads the bytes that were uploaded last, to data that is still mapped.
  unchanged_upload,
  /// The same to data that has been mapped anew since then.
  unchanged_mapping,
  /// It maps or unmaps other data that has been mapped before.
  mapping,
};

struct Repetitions {
  std::uint64_t count = 0;
  /// What they copied.
  std::uint64_t bytes = 0;
  /// As the map clauses write them, if clang has kept that.
  std::set<std::string, std::less<>> items;
};

/// A place in an executable or a library.
struct CodeAddress {
  /// Empty for the executable.
  std::string object;
  std::size_t offset = 0;
};

/// A construct in the source, with the totals of all its executions. Kernels and copies that come
/// from none, such as a library's, have one too.
struct Pragma {
  /// "target nowait", "taskwait" and so on.
  std::string construct;
  Family family = Family::other;
  llvm::Place place;
  /// What to call it by if its place is not known.
  std::string fallback_name;
  /// The code that calls the runtime, if clang has given no place.
  std::optional<CodeAddress> caller;
  llvm::KernelMode kernel_mode = llvm::KernelMode::spmd;

  std::uint64_t count = 0;
  Duration host_time{};
  Duration device_time{};
  std::uint64_t kernels = 0;
  std::uint64_t replayed_kernels = 0;
  std::uint64_t bytes_to_device = 0;
  std::uint64_t bytes_to_host = 0;
  std::uint64_t longest_loop = 0;
  /// Its share of the run's.
  TimeUses wall;
  std::map<Counter, std::uint64_t> slowdowns;
  std::map<Repetition, Repetitions> repetitions;

  [[nodiscard]] std::string label() const;
};

/// Threads are numbered from 0 as they meet their first construct.
enum class ThreadNumber : std::uint32_t {};

/// One execution of a pragma.
struct Call {
  PragmaId pragma;
  ThreadNumber thread;
  /// Calls with the same parent have the same number here. Only those depend on each other.
  std::uint64_t siblings;
  std::size_t first_dependence;
  std::size_t dependence_count;
};

/// Time that a thread spent in a call. A task on the slow path has two.
struct Stay {
  CallId call;
  ThreadNumber thread;
  Time begin;
  Time end;
};

/// A kernel or a copy on a device.
struct Work {
  Activity activity;
  bool in_graph;
};

/// From this time on, the program has chosen another mode.
struct ModeChange {
  Time time;
  Mode mode;
};

/// The totals cover the whole run, and the rest a bounded part of it.
struct Records {
  std::deque<Pragma> pragmas;
  std::deque<Call> calls;
  std::deque<llvm::Dependence> dependences;
  std::deque<Stay> stays;
  std::deque<Work> works;
  std::deque<ModeChange> mode_changes;
  /// What came when there was no more room.
  std::uint64_t dropped_calls = 0;
  std::uint64_t dropped_works = 0;
  bool has_device_times = false;
  TimeUses wall;
  /// How many target regions the program has.
  std::size_t regions = 0;
  /// The rank, the mode and the device.
  std::string title;
  std::optional<unsigned> rank;

  [[nodiscard]] static std::size_t index(auto id) { return static_cast<std::size_t>(id) - 1; }
  [[nodiscard]] Pragma& operator[](PragmaId id) { return pragmas[index(id)]; }
  [[nodiscard]] const Pragma& operator[](PragmaId id) const { return pragmas[index(id)]; }
  [[nodiscard]] const Call& operator[](CallId id) const { return calls[index(id)]; }
};

}  // namespace funnel::observe
