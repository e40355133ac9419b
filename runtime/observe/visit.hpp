// The scope in which a thread works for a construct. Unobserved, it costs one test.
#pragma once

#include <optional>

#include "observe/launch.hpp"

namespace funnel::observe {

/// From a construct's hook being called until it returns.
class Visit {
 public:
  enum class Role : std::uint8_t {
    construct,
    task,  ///< Creates a target task, whose body says which construct it is.
    body,  ///< A construct with `nowait`, which may be that body.
  };

  /// The other parameters are a Construct's.
  Visit(Role role, const char* name, const abi::Ident* site, HostAddress identity,
        std::span<const abi::Dependence> dependences = {}, const char* kernel = nullptr) {
    if (is_on()) [[unlikely]]
      begin(role, {name, site, identity, dependences, kernel});
  }

  /// A task on the slow path goes on with the call that created it, unless it runs inside that.
  explicit Visit(const driver::Tag& task) {
    if (is_on() && task.pragma != driver::Tagging::current().pragma && !task.is_empty())
        [[unlikely]]
      stay(task, Role::task, Time::clock::now());
  }

  ~Visit() {
    if (scope_) [[unlikely]]
      end();
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

 private:
  struct Scope {
    Scope(const driver::Tag& tag, Time now, bool was_in_task)
        : launch{tag}, began{now}, outer_is_task{was_in_task} {}

    Launch launch;
    Time began;
    bool outer_is_task;
  };

  void begin(Role role, const Construct& construct) noexcept;
  void stay(const driver::Tag& tag, Role role, Time now) noexcept;
  void end() noexcept;

  std::optional<Scope> scope_;
};

}  // namespace funnel::observe
