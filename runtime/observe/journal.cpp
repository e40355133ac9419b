#include "observe/journal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "llvm/kernel.hpp"
#include "support/loaded_object.hpp"

namespace funnel::observe {
namespace {

/// For each call that an excerpt may have.
constexpr std::uint64_t kWorksPerCall = 4;
constexpr std::uint64_t kDependencesPerCall = 8;
/// Graph launches whose activities have not all come. The profiler's buffers hold far fewer.
constexpr std::size_t kMostOpenGraphs = 65536;
/// Another thread is done with the records within this time.
constexpr std::chrono::milliseconds kLongestChange{500};

}  // namespace

std::string Pragma::label() const {
  return place.line != 0         ? fmt::format("{} at {}", construct, place.text())
         : fallback_name.empty() ? construct
                                 : fmt::format("{} {}", construct, fallback_name);
}

void Journal::add_regions(std::span<const llvm::Region> regions, const llvm::Cubin& cubin) {
  const std::lock_guard guard{lock_};
  pragmas_.clear();
  records_.regions += regions.size();
  for (const auto& [id, kernel] : regions) {
    kernels_[static_cast<HostAddress>(id)] = {std::string{kernel}, llvm::mode_of(cubin, kernel)};
  }
}

PragmaId Journal::add_pragma() {
  records_.pragmas.emplace_back();
  return static_cast<PragmaId>(records_.pragmas.size());
}

void Journal::describe(Pragma& pragma, const Construct& construct) {
  const auto region = kernels_.find(construct.identity);
  pragma.construct = construct.label.name;
  pragma.family = construct.label.family;
  auto place =
      llvm::Place::of(construct.site != nullptr ? construct.site->text : nullptr,
                      region != kernels_.end() ? region->second.first : std::string_view{});
  if (place.line != 0) pragma.place = std::move(place);
  if (region != kernels_.end()) pragma.kernel_mode = region->second.second;
  if (construct.kernel != nullptr) {
    pragma.fallback_name = fmt::format("of '{}'", construct.kernel);
  } else if (const auto object = LoadedObject::at(construct.identity)) {
    pragma.caller = {std::string{object->file()}, construct.identity - object->range().begin};
  }
}

ThreadNumber Journal::thread_number() {
  if (this_thread.trace_number == 0) this_thread.trace_number = ++threads_;
  return ThreadNumber{this_thread.trace_number - 1};
}

PragmaId Journal::pragma_of(const Construct& construct) {
  PragmaId& id = pragmas_[{construct.identity, construct.label.name, construct.site}];
  if (id == PragmaId::none) {
    id = add_pragma();
    records_[id].fallback_name = fmt::format("#{}", records_.pragmas.size());
    describe(records_[id], construct);
  }
  ++records_[id].count;
  return id;
}

Tag Journal::enter(const Construct& construct, llvm::TaskId parent, Time now) {
  const std::lock_guard guard{lock_};
  const PragmaId id = pragma_of(construct);
  if (++calls_seen_ <= excerpt_.skip) return {id};
  if (records_.calls.size() == excerpt_.count || end_ != Time::max() ||
      records_.dependences.size() + construct.dependences.size() >
          excerpt_.count * kDependencesPerCall) {
    end_ = std::min(end_, now);
    ++records_.dropped_calls;
    return {id};
  }
  begin_ = std::min(begin_, now);
  std::uint64_t& siblings = sibling_groups_[parent];
  if (siblings == 0) siblings = ++sibling_groups_made_;
  auto& dependences = records_.dependences;
  records_.calls.push_back(
      {id, thread_number(), siblings, dependences.size(), construct.dependences.size()});
  dependences.insert(dependences.end(), construct.dependences.begin(), construct.dependences.end());
  return {id, static_cast<CallId>(records_.calls.size())};
}

void Journal::identify(PragmaId task, const Construct& construct) {
  const std::lock_guard guard{lock_};
  if (identified_.insert(task).second) describe(records_[task], construct);
}

void Journal::leave(const Tag& tag, Time begin, TimeUse use) {
  const Time end = driver::now();
  const std::lock_guard guard{lock_};
  Pragma& pragma = records_[tag.pragma];
  pragma.host_time += end - begin;
  if (tag.call != CallId::none) records_.stays.push_back({tag.call, thread_number(), begin, end});
  if (pragma.family == Family::wait) use = std::min(use, TimeUse::waits);
  if (pragma.family == Family::target && pragma.count == 1) use = TimeUse::start_up;
  // The thread may run a host task at once, and that is the program's own code.
  if (pragma.family == Family::host_task && use == TimeUse::queueing) return;
  wall_time_.add({begin, end, tag.pragma, use}, records_);
}

void Journal::note_time(Time begin, TimeUse use) {
  const Time end = driver::now();
  const std::lock_guard guard{lock_};
  wall_time_.add({begin, end, PragmaId::none, use}, records_);
}

void Journal::note_clock_wait(HostAddress caller, Time begin) {
  std::unique_lock guard{lock_};
  const Tag tag{pragma_of({kClockRead, nullptr, caller})};
  guard.unlock();
  leave(tag, begin, TimeUse::clock);
}

void Journal::note_loop(PragmaId pragma, std::uint64_t iterations) {
  const std::lock_guard guard{lock_};
  records_[pragma].longest_loop = std::max(records_[pragma].longest_loop, iterations);
}

void Journal::note_data(PragmaId pragma, const DataUse& use, std::string_view item) {
  const auto repetition = data_history_.add(use);
  if (!repetition) return;
  const std::lock_guard guard{lock_};
  Repetitions& all = records_[pragma].repetitions[*repetition];
  if (!use.may_unmap) ++all.count;
  all.bytes += (use.uploads ? use.range.size : 0) + (use.may_download ? use.range.size : 0);
  if (!item.empty() && !all.items.contains(item)) all.items.emplace(item);
}

void Journal::forget_parent(llvm::TaskId parent) {
  const std::lock_guard guard{lock_};
  sibling_groups_.erase(parent);
}

void Journal::expect_device_times() {
  const std::lock_guard guard{lock_};
  records_.has_device_times = true;
}

void Journal::note_mode(Mode mode) {
  const std::lock_guard guard{lock_};
  auto& changes = records_.mode_changes;
  if (records_.calls.empty()) changes.clear();
  if (end_ == Time::max() && changes.size() < excerpt_.count)
    changes.push_back({driver::now(), mode});
}

void Journal::note_slowdown(PragmaId pragma, Counter reason) {
  const std::lock_guard guard{lock_};
  if (pragma != PragmaId::none) ++records_[pragma].slowdowns[reason];
}

std::string Journal::label(const Tag& tag) {
  const std::lock_guard guard{lock_};
  if (const auto launch = graphs_.find(tag.graph); launch != graphs_.end()) {
    return fmt::format("graph of {} commands", launch->second.commands.size());
  }
  return tag.pragma != PragmaId::none ? records_[tag.pragma].label() : "command";
}

void Journal::tally(const Command& command) {
  if (command.tag.pragma == PragmaId::none) return;
  Pragma& pragma = records_[command.tag.pragma];
  if (command.kind == Activity::Kind::kernel) ++pragma.kernels;
  if (command.kind == Activity::Kind::upload) pragma.bytes_to_device += command.bytes;
  if (command.kind == Activity::Kind::download) pragma.bytes_to_host += command.bytes;
}

void Journal::count(const Command& command) {
  const std::lock_guard guard{lock_};
  tally(command);
}

Tag Journal::begin_graph(std::vector<Command> commands) {
  const std::lock_guard guard{lock_};
  if (++graphs_launched_ == 0) ++graphs_launched_;
  const Tag tag{.graph = GraphLaunchId{graphs_launched_},
                .activities = static_cast<std::uint16_t>(commands.size())};
  graphs_.erase(GraphLaunchId{graphs_launched_ - std::uint32_t{kMostOpenGraphs}});
  graphs_[tag.graph].commands = std::move(commands);
  return tag;
}

void Journal::end_graph(GraphLaunchId graph, bool launched) {
  const std::lock_guard guard{lock_};
  const auto launch = graphs_.find(graph);
  if (launch == graphs_.end()) return;
  for (const Command& command : launch->second.commands) {
    if (launched && command.kind == Activity::Kind::kernel && !command.tag.is_empty()) {
      ++records_[command.tag.pragma].replayed_kernels;
    }
  }
  launch->second.has_ended = true;
  if (launched && records_.has_device_times) {
    complete(launch);
  } else {
    graphs_.erase(launch);
  }
}

void Journal::complete(GraphLaunches::iterator launch) {
  auto& [commands, activities, has_ended] = launch->second;
  if (!has_ended || activities.size() < commands.size()) return;
  std::ranges::sort(activities, {}, &Activity::node);
  for (std::size_t i = 0; i < commands.size(); ++i) {
    Activity& activity = activities[i];
    activity.tag = commands[i].tag;
    activity.kind = commands[i].kind;
    activity.bytes = commands[i].bytes;
    keep(activity, true);
  }
  graphs_.erase(launch);
}

std::string_view Journal::interned(std::string_view name) {
  const auto found = names_.find(name);
  return found != names_.end() ? *found : *names_.emplace(name).first;
}

void Journal::add(const Activity& activity) {
  const std::lock_guard guard{lock_};
  Activity own = activity;
  own.kernel = interned(activity.kernel);
  if (activity.tag.graph == GraphLaunchId::none) {
    keep(own, false);
  } else if (const auto launch = graphs_.find(activity.tag.graph); launch != graphs_.end()) {
    launch->second.activities.push_back(own);
    complete(launch);
  }
}

PragmaId Journal::pragma_of_stranger(const Activity& activity) {
  const bool is_kernel = activity.kind == Activity::Kind::kernel;
  PragmaId& id = strangers_[is_kernel ? fmt::format("'{}'", activity.kernel) : ""];
  if (id == PragmaId::none) {
    id = add_pragma();
    records_[id].construct = is_kernel ? "kernel" : "copy outside any construct";
    if (is_kernel)
      records_[id].fallback_name = fmt::format("'{}'", llvm::demangled(activity.kernel));
  }
  ++records_[id].count;
  return id;
}

void Journal::keep(Activity activity, bool in_graph) {
  Tag& tag = activity.tag;
  bool is_wanted = tag.call != CallId::none;
  // A thread in a wait may run a host task that calls a library.
  if (!tag.is_counted && !tag.is_empty() && records_[tag.pragma].family != Family::target) {
    tag = {};
  }
  if (tag.pragma == PragmaId::none) {
    tag.pragma = pragma_of_stranger(activity);
    is_wanted = begin_ <= activity.begin && activity.begin <= end_;
  }
  if (!tag.is_counted) tally({tag, activity.kind, activity.bytes});
  records_[tag.pragma].device_time += activity.end - activity.begin;
  const bool is_kernel = activity.kind == Activity::Kind::kernel;
  wall_time_.add(
      {activity.begin, activity.end, tag.pragma, is_kernel ? TimeUse::kernels : TimeUse::copies},
      records_);
  if (!is_wanted) return;
  if (records_.works.size() < excerpt_.count * kWorksPerCall) {
    records_.works.push_back({activity, in_graph});
  } else {
    ++records_.dropped_works;
  }
}

void Journal::read(const std::function<void(Records&)>& use) {
  const std::lock_guard guard{lock_};
  wall_time_.settle(driver::now(), records_);
  use(records_);
}

bool Journal::try_read(const std::function<void(Records&)>& use) {
  std::unique_lock guard{lock_, std::defer_lock};
  wait_at_most(kLongestChange, [&] { return guard.try_lock(); });
  if (!guard) return false;
  wall_time_.settle(driver::now(), records_);
  use(records_);
  return true;
}

}  // namespace funnel::observe
