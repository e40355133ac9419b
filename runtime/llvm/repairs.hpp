// The places where the runtime lets LLVM's version make up for a fault of its own. A version that
// lacks the fault does nothing here. Repairs that need no help from the runtime are not listed.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/core/noncopyable.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "llvm/construct.hpp"
#include "llvm/tasking.hpp"

namespace funnel::llvm {

/// The values that a deferred target task's firstprivate arrays and structs had at its creation.
/// Clang copies such a variable into the task, but then gives the launch the original's address.
class SavedFirstprivates {
 public:
  SavedFirstprivates() = default;
  /// `privates` is the part of the task that follows its head.
  explicit SavedFirstprivates(std::span<const std::byte> privates);

  /// Points the launch's firstprivates at the saved values.
  void substitute(const MapItems& items) const;

 private:
  std::map<HostAddress, std::vector<std::byte>> saved_;
};

/// The descriptors that a deferred target task's assumed-shape arrays had at its creation.
class SavedDescriptors {
 public:
  /// Points the task's items at the copies, so keep this object until the task has finished.
  SavedDescriptors(TaskFlags flags, std::span<std::byte> privates);

 private:
  std::vector<std::vector<std::byte>> saved_;
};

/// A construct that `needs_repair`, with the items that its compiler should have given it. In LLVM
/// 19 those are a lambda's captures. It reads the lambda, so make it after `substitute`.
class RepairedConstruct : boost::noncopyable {
 public:
  explicit RepairedConstruct(const Construct& construct);

  [[nodiscard]] const Construct& get() const { return construct_; }

 private:
  static constexpr std::size_t kUsualItems = 32;

  boost::container::small_vector<HostAddress, kUsualItems> begins_;
  boost::container::small_vector<std::size_t, kUsualItems> sizes_;
  boost::container::small_vector<MapType, kUsualItems> types_;
  Construct construct_;
};

// libomp never enters the dependences of a task with both `if(false)` and `detach`, so successors
// would not wait for its event. An empty task that completes with that event enters them instead.

/// Call when the program has been given the event of a task that it has allocated.
void note_detachable_task(EventHandle event);
/// Call when the thread submits or begins a task.
void note_task_submitted();
/// Call before the thread waits for an undeferred task's dependences. Returns the empty task, if
/// one is needed. The caller submits it with the same dependences after the wait.
[[nodiscard]] Task* task_for_undeferred_event(const Creation& creation);
/// Fulfils an event of the program's, and that of the empty task which goes with it.
void fulfill(EventHandle event);

/// In a team of one, libomp runs a task's successors from inside its completion, so a long chain
/// overflows the stack. Given how many tasks may be in that chain, this returns a task that breaks
/// the recursion, if one is needed. The caller submits it with the latest task's dependences.
[[nodiscard]] Task* task_to_unwind_stack(const Creation& creation, std::size_t chain_length);

/// The two functions by which a mapper reports its components. See v19/mapper_repair.hpp.
/// `is_in_one_piece` says that the component is an array which lies in one mapping, or in none.
void push_mapper_component(MapperState* state, const MapItem& component, const MapName* name,
                           bool is_in_one_piece);
[[nodiscard]] std::int64_t count_mapper_components(MapperState* state);

}  // namespace funnel::llvm
