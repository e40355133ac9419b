#include "strand.hpp"

#include <utility>

namespace funnel::property::ordinary {
namespace {

constexpr Resources kEveryObject = ((Resources{1} << kObjects) - 1) << kArrays;

constexpr Resources resource_of(Section section) {
  return section.empty() ? 0 : Resources{1} << section.array;
}

/// Whether the action's `map` says what may happen to the host's copy of its target.
constexpr bool may_copy_target(const Action& action) {
  return !action.target.empty() && action.op >= Op::mapped && action.op <= Op::memcpy_rect &&
         action.op != Op::aim && action.op != Op::check_object;
}

}  // namespace

// Kernels can share a source only if it is present. Otherwise each would map a section of its own.
Strand::Uses Strand::uses_of(const Action& action) const {
  Uses uses;
  if (uses_object(action.op)) uses.writes = Resources{1} << (kArrays + action.object);
  if (action.op == Op::aim) return uses;
  uses.writes |= resource_of(action.target);
  const bool shares = is_kernel(action.op) && !uploads_source(action);
  (shares ? uses.reads : uses.writes) |= resource_of(action.source);
  return uses;
}

bool Strand::uploads_source(const Action& action) const {
  return !action.source.empty() && action.op != Op::memcpy_on_devices &&
         model_->mapping(action.device, action.source.array) == nullptr;
}

Resources Strand::conflicts_with(Uses uses) const {
  return (uses.writes & (outstanding_.writes | outstanding_.reads)) |
         (uses.reads & outstanding_.writes);
}

void Strand::add(Action action) {
  action.bank = bank_;
  // A stale pointer is mended by the check that follows a blocking construct.
  if (!can_be_deferred(action.op) || model_->pointer_may_go_stale(action)) action.deferred = false;
  const Uses uses = uses_of(action);
  const bool is_source_uploaded = uploads_source(action);
  touched_ |= uses.writes | uses.reads;
  if (action.deferred) {
    // A target task reads the pointers in its clauses when it is created.
    wait_for(uses.writes & aimed_by_host_tasks_ & outstanding_.writes);
    aimed_by_host_tasks_ &= ~uses.writes;
    model_->execute(action);
    outstanding_.writes |= action.writes = uses.writes;
    outstanding_.reads |= action.reads = uses.reads;
    actions_.push_back(std::move(action));
    return;
  }

  // The three ways to follow the tasks in conflict are equally likely.
  const Resources conflicts = conflicts_with(uses);
  const bool has_depend_clause = conflicts != 0 && action.value % 3 == 2;
  if (conflicts != 0 && action.value % 3 == 1) {
    wait_for_tasks();
  } else if (!has_depend_clause) {
    wait_for(conflicts);
  }
  model_->execute(action);
  if (has_depend_clause) {
    actions_.push_back(
        {.op = Op::undeferred_task, .bank = bank_, .writes = conflicts, .body = {action}});
    outstanding_.writes &= ~conflicts;
    outstanding_.reads &= ~conflicts;
  } else {
    actions_.push_back(action);
  }
  follow_up(action, is_source_uploaded);
}

// The same checks follow where the reference counts forbid a copy, so they also find one too many.
void Strand::follow_up(const Action& action, bool uploads_source) {
  if (may_copy_target(action)) {
    const Section whole = Section::whole(action.target.array);
    const bool is_entry = action.op == Op::enter || action.op == Op::enter_both;
    if (downloads(action.map) && !is_entry) add({.op = Op::check_host, .target = whole});
    if (uploads(action.map) && whole.array != kSharedArray) {
      add({.op = Op::overwrite, .target = action.target, .value = action.value});
    }
  }
  if (uploads_source && action.source.array != kSharedArray) {
    add({.op = Op::overwrite, .target = action.source, .value = action.value});
  }
  if (uses_object(action.op) && action.op < Op::aim) {
    add({.op = Op::check_object, .object = action.object, .value = action.value});
  }
}

void Strand::add_region(const Action& opening, const std::function<void()>& add_body) {
  Action region = opening;
  region.bank = bank_;
  const Uses uses = uses_of(region);
  const bool is_source_uploaded = uploads_source(region);
  touched_ |= uses.writes;
  wait_for(conflicts_with(uses));
  model_->execute(region);

  Actions before = std::exchange(actions_, {});
  follow_up(region, is_source_uploaded);
  add_body();
  wait_for(conflicts_with(uses));
  Action closing = region;
  closing.op = Op::exit_both;
  model_->execute(closing);

  region.op = Op::data_region;
  region.body = std::exchange(actions_, std::move(before));
  actions_.push_back(std::move(region));
  follow_up(closing, false);
}

void Strand::add_child(Op op, Strand child) {
  const Resources touched = child.touched_;
  touched_ |= touched;
  if (op == Op::thread) {
    // The model is already past the child's actions, so no check may come between the two.
    const Resources conflicts = conflicts_with({.writes = touched});
    if (conflicts != 0) {
      actions_.push_back({.op = Op::taskwait_depend, .bank = bank_, .writes = conflicts});
    }
  } else {
    outstanding_.writes |= touched;
    aimed_by_host_tasks_ |= touched & kEveryObject;
  }
  actions_.push_back(
      {.op = op, .bank = bank_, .writes = touched, .body = std::move(child).finish()});
}

void Strand::wait_for(Resources resources) {
  if (resources == 0) return;
  actions_.push_back({.op = Op::taskwait_depend, .bank = bank_, .writes = resources});
  const Resources written = outstanding_.writes & resources;
  outstanding_.writes &= ~resources;
  outstanding_.reads &= ~resources;
  check_arrays(written);
}

void Strand::wait_for_tasks() {
  if ((outstanding_.writes | outstanding_.reads) == 0) return;
  actions_.push_back({.op = Op::taskwait});
  check_arrays(std::exchange(outstanding_, {}).writes);
}

void Strand::check_arrays(Resources resources) {
  for (unsigned array = 0; array < kArrays; ++array) {
    const Section whole = Section::whole(array);
    if ((resources & resource_of(whole)) != 0) add({.op = Op::check_host, .target = whole});
  }
}

Actions Strand::finish() && {
  wait_for_tasks();
  return std::move(actions_);
}

}  // namespace funnel::property::ordinary
