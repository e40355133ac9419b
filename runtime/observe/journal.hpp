// Gathers the records of a run, from all threads.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "llvm/binary.hpp"
#include "llvm/image.hpp"
#include "observe/data_history.hpp"
#include "observe/records.hpp"
#include "observe/wall_time.hpp"
#include "support/locks.hpp"

namespace funnel::observe {

/// A construct that a thread has met.
struct Construct {
  Label label;
  const llvm::Site* site = nullptr;
  /// An address that only this construct has: its region, its task's routine, or its caller.
  HostAddress identity = 0;
  std::span<const llvm::Dependence> dependences{};
  /// The name of a handwritten kernel.
  const char* kernel = nullptr;
};

/// A kernel or a copy that a lane has queued.
struct Command {
  Tag tag;
  Activity::Kind kind;
  std::size_t bytes;
};

/// The calls that are kept one by one: `count` of them, after the first `skip`.
struct Excerpt {
  std::uint64_t skip = 0;
  std::uint64_t count = 0;
};

class Journal {
 public:
  Journal(Excerpt excerpt, Time start) : excerpt_{excerpt}, wall_time_{start} {}

  /// A binary's regions. Its code may be where an unloaded one's was.
  void add_regions(std::span<const llvm::Region> regions, const llvm::Cubin& cubin);

  [[nodiscard]] Tag enter(const Construct& construct, llvm::TaskId parent, Time now);
  /// A task's body has shown which construct it is.
  void identify(PragmaId task, const Construct& construct);
  void leave(const Tag& tag, Time begin, TimeUse use);
  /// Time since `begin` that the calling thread has spent for no pragma.
  void note_time(Time begin, TimeUse use);
  /// The program's read of a clock has waited since `begin`. Traces leave that out.
  void note_clock_wait(HostAddress caller, Time begin);
  /// A new task has the id that an earlier parent may have had.
  void forget_parent(llvm::TaskId parent);
  void expect_device_times();
  void note_mode(Mode mode);
  void note_slowdown(PragmaId pragma, Counter reason);
  void note_loop(PragmaId pragma, std::uint64_t iterations);
  void note_data(PragmaId pragma, const DataUse& use, std::string_view item);
  [[nodiscard]] std::string label(const Tag& tag);

  void count(const Command& command);
  /// The tag for the launch of a graph of these commands.
  [[nodiscard]] Tag begin_graph(std::vector<Command> commands);
  void end_graph(GraphLaunchId graph, bool launched);
  void add(const Activity& activity);

  /// No record changes while `use` runs. The wall time is counted up to this call.
  void read(const std::function<void(Records&)>& use);
  /// The same, but it gives up if the records do not come free within a moment. They never do for a
  /// signal's handler that has interrupted a change of them.
  [[nodiscard]] bool try_read(const std::function<void(Records&)>& use);

 private:
  struct GraphLaunch {
    std::vector<Command> commands;
    std::vector<Activity> activities;
    bool has_ended = false;
  };
  using GraphLaunches = std::unordered_map<GraphLaunchId, GraphLaunch>;

  [[nodiscard]] PragmaId add_pragma();
  /// Counts one more run of it.
  [[nodiscard]] PragmaId pragma_of(const Construct& construct);
  void describe(Pragma& pragma, const Construct& construct);
  [[nodiscard]] PragmaId pragma_of_stranger(const Activity& activity);
  void tally(const Command& command);
  void keep(Activity activity, bool in_graph);
  void complete(GraphLaunches::iterator launch);
  [[nodiscard]] std::string_view interned(std::string_view name);
  [[nodiscard]] ThreadNumber thread_number();

  SpinLock lock_;
  Excerpt excerpt_;
  Records records_;
  WallTime wall_time_;
  DataHistory data_history_;
  std::uint64_t calls_seen_ = 0;
  /// When the excerpt began and ended.
  Time begin_ = Time::max();
  Time end_ = Time::max();
  std::map<std::tuple<HostAddress, const char*, const llvm::Site*>, PragmaId> pragmas_;
  std::set<PragmaId> identified_;
  std::map<std::string, PragmaId, std::less<>> strangers_;
  std::map<HostAddress, std::pair<std::string, llvm::KernelMode>> kernels_;
  std::set<std::string, std::less<>> names_;
  std::map<llvm::TaskId, std::uint64_t> sibling_groups_;
  std::uint64_t sibling_groups_made_ = 0;
  GraphLaunches graphs_;
  std::uint32_t graphs_launched_ = 0;
  std::uint32_t threads_ = 0;
};

/// Null unless the process is observed. It is never destroyed.
constinit inline std::atomic<Journal*> the_journal = nullptr;

[[nodiscard]] inline bool is_on() { return the_journal.load(std::memory_order_acquire) != nullptr; }
[[nodiscard]] inline Journal& journal() { return *the_journal.load(std::memory_order_acquire); }

}  // namespace funnel::observe
