// Everything that the runtime keeps for each thread. Only the emulator has other thread-locals.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "support/ticks.hpp"
#include "thread/host_children.hpp"
#include "thread/tag.hpp"

namespace funnel {

namespace llvm {
enum class EventHandle : std::uintptr_t;
struct GridRequest;
class MapperRepair;
struct Task;
}  // namespace llvm
namespace schedule {
class TurnOrder;
}
namespace capture {
class MappingNotes;
class Recording;
}  // namespace capture
namespace observe {
enum class TimeUse : std::uint8_t;
}
namespace order {
class HostThread;
struct Resumption;
}  // namespace order

/// What the scopes of <funnel/priority.hpp> have set on a thread.
struct Hints {
  /// Negative outside any funnel::Priority.
  int priority = -1;
  schedule::TurnOrder* turn_order = nullptr;
  std::size_t turn = 0;
  /// How many scopes are open. An untied task stays on its thread meanwhile.
  std::size_t scopes = 0;
};

/// Every thread of the process has one of these, and hooks read it for every host task. So it is
/// plain data that needs no constructor and no destructor. What only an offloading thread needs is
/// behind `host_thread`. Each group of members belongs to the folder that it names.
struct ThreadState {
  // order/

  /// Null until the thread first offloads.
  order::HostThread* host_thread = nullptr;
  /// The open regions with a team of one whose start a hook has seen. A hook will see their end.
  int serial_regions = 0;
  /// The open host `teams` regions. Each has an implicit task, but is no level of parallelism.
  int teams_regions = 0;
  /// The open taskgroups that implicit tasks began. Explicit tasks may change threads.
  int implicit_taskgroups = 0;
  Hints hints;
  HostChildren host_children;
  /// The empty task by which the thread is asking libomp whether a dependence is met.
  const llvm::Task* probe = nullptr;
  /// How many tokens on this thread's stack are letting another task run.
  int yielding_tokens = 0;
  /// The token that the thread is handing back to libomp.
  const llvm::Task* requeued_token = nullptr;
  /// The innermost untied task that is being kept on this thread.
  order::Resumption* resumption = nullptr;

  // capture/

  /// Where libomptarget's driver calls go. If it is null, they go to the driver.
  capture::Recording* recording = nullptr;
  /// Collects what the construct that is inside libomptarget maps.
  capture::MappingNotes* mapping_notes = nullptr;
  /// While a deferred mapping is handed over, the memory that libomptarget is to get for it.
  std::uintptr_t handed_over_block = 0;
  /// What the target region asks for that the thread is passing on while Funnel is off.
  const llvm::GridRequest* passed_on_grid = nullptr;
  /// Whether libomptarget's next pinned allocation is for the RPC client of the image just loaded.
  bool expects_rpc_buffer = false;
  /// It is kept only in builds that check rules.
  bool has_reservation = false;

  // schedule/

  /// When the runtime last finished slow work of its own on this thread. See `discount_pause`.
  Ticks::time_point own_work_ended_at{};

  // llvm/

  /// The event of a detachable task that has been allocated, but not yet submitted or begun.
  std::optional<llvm::EventHandle> unsubmitted_event;
  llvm::MapperRepair* mapper_repair = nullptr;
  /// Whether the program itself started this thread, so that it may end before the process does.
  std::optional<bool> may_exit;
  /// 0 until it has been asked for.
  std::size_t stack_bytes = 0;
  /// Whether libomptarget is being given a binary, and may open the driver.
  bool is_registering = false;

  // observe/ and driver/

  /// What the thread's driver calls are made for.
  Tag tag;
  /// Whether a driver::RelaxedCapture is alive on the thread.
  bool has_relaxed_capture = false;
  /// Whether the thread is in a target task whose body has yet to reach its construct.
  bool awaits_task_body = false;
  /// Why the construct that the thread is in leaves the device idle, if it does.
  observe::TimeUse time_use{};
  /// Threads are numbered from 1 as they meet their first observed construct.
  std::uint32_t trace_number = 0;

  // support/

  /// Whether the code that runs is Funnel's own, or an emulated kernel. What that does with clocks,
  /// threads and the driver's library is not the program's doing.
  bool is_internal = false;
  /// Until when the thread takes its core to be shared with a busy thread. See `give_way`.
  Ticks::time_point shares_core_until{};
  /// Counts the locks that the thread holds, in builds that check rules.
  std::uint64_t held_locks = 0;
};

constinit inline thread_local ThreadState this_thread;

/// Sets `this_thread.is_internal` while it lives.
class InternalScope : boost::noncopyable {
 public:
  InternalScope() : outer_{std::exchange(this_thread.is_internal, true)} {}
  ~InternalScope() { this_thread.is_internal = outer_; }

 private:
  bool outer_;
};

}  // namespace funnel
