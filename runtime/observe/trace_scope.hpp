// The scope in which a thread works for a construct. Unobserved, it costs one test.
#pragma once

#include <optional>

#include "observe/launch.hpp"

namespace funnel::observe {

/// From a construct's hook being called until it returns.
class TraceScope {
 public:
  enum class Role : std::uint8_t {
    construct,
    task,  ///< Creates a target task, whose body says which construct it is.
    body,  ///< A construct with `nowait`, which may be that body.
  };

  /// The other parameters are a Construct's.
  TraceScope(Role role, Label label, const llvm::Site* site, HostAddress identity,
             std::span<const llvm::Dependence> dependences = {}, const char* kernel = nullptr) {
    if (is_on()) [[unlikely]]
      begin(role, {label, site, identity, dependences, kernel});
  }

  /// A task on the slow path goes on with the call that created it, unless it runs inside that.
  explicit TraceScope(const Tag& task) {
    if (is_on() && task.pragma != driver::Tagging::current().pragma && !task.is_empty())
        [[unlikely]] {
      stay(task, Role::task, driver::now());
      note_time_use(TimeUse::host_ordering);
    }
  }

  ~TraceScope() {
    if (scope_) [[unlikely]]
      end(*scope_);
  }

 private:
  struct Scope {
    Scope(const Tag& tag, Time now, bool was_in_task)
        : launch{tag}, began{now}, outer_is_task{was_in_task} {}

    Launch launch;
    Time began;
    bool outer_is_task;
    TimeUse outer_use = std::exchange(this_thread.time_use, TimeUse::queueing);
  };

  void begin(Role role, const Construct& construct) noexcept;
  void stay(const Tag& tag, Role role, Time now) noexcept;
  static void end(const Scope& scope) noexcept;

  std::optional<Scope> scope_;
};

/// Time that a thread spends for no pragma. The journal may start meanwhile.
class TimeScope : boost::noncopyable {
 public:
  explicit TimeScope(TimeUse use) : use_{use} {}
  ~TimeScope();

 private:
  TimeUse use_;
  Time began_ = driver::now();
};

}  // namespace funnel::observe
