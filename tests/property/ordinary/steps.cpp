#include "steps.hpp"

#include <utility>

#include "choices.hpp"

namespace funnel::property::ordinary {
namespace {

/// Each row of a rectangular copy is a round trip to the device.
constexpr unsigned kMostRows = 3;
constexpr unsigned kShortestBurst = 20;

}  // namespace

Section StepWriter::fitted(const Action& action, Section section) const {
  const Mapping* const mapping = mapping_of(action, section);
  if (mapping == nullptr || section.empty()) return section;
  const Section mapped = mapping->section;
  const unsigned count = std::min(section.count, mapped.count);
  return {section.array, std::clamp(section.first, mapped.first, mapped.end() - count), count};
}

void StepWriter::add_on(const Action& action, Op op, Section target, Map map) {
  strand_->add({.op = op,
                .map = map,
                .deferred = action.deferred,
                .device = action.device,
                .target = target,
                .value = action.value});
}

void StepWriter::define(const Action& action, Section section) {
  const Mapping* const mapping = mapping_of(action, section);
  if (!section.empty() && mapping != nullptr && !mapping->defined) {
    add_on(action, Op::fill, mapping->section);
  }
}

Section StepWriter::made_present(const Action& action, Section section) {
  if (section.empty()) return section;
  if (mapping_of(action, section) == nullptr) {
    add_on(action, Op::enter, Section::whole(section.array), Map::to);
  }
  define(action, section);
  return fitted(action, section);
}

Section StepWriter::with_address(const Action& action, Section section) {
  section = made_present(action, section);
  if (!mapping_of(action, section)->address_taken) {
    add_presence(action, Op::take_address, section.array);
  }
  return section;
}

void StepWriter::unmap(const Action& action, unsigned array) {
  const Section whole = Section::whole(array);
  define(action, whole);
  while (const Mapping* const mapping = mapping_of(action, whole)) {
    const bool discards = array == kSharedArray || (mapping->associated && action.value % 4 == 3);
    add_on(action, mapping->associated ? Op::disassociate : Op::exit, mapping->section,
           discards ? Map::release : Map::from);
  }
}

void StepWriter::add_round(std::span<const Step> steps, unsigned round) {
  while (!steps.empty()) {
    const Step step = in_round(steps.front(), round);
    steps = steps.subspan(1);
    if ((round + 1) % step.period != 0) continue;
    const Action action = operands_of(step, devices_);
    if (step.unmaps_first) unmap(action, action.target.array);
    if (step.kind < Kind::data_region) {
      add_step(step, action);
      continue;
    }
    const auto inner = steps.first(std::min<std::size_t>(step.span, steps.size()));
    steps = steps.subspan(inner.size());
    add_enclosure(step, action, inner, round);
  }
}

void StepWriter::add_burst(const Step& step, unsigned round, unsigned count) {
  Action action = operands_of(in_round(step, round), devices_);
  action.deferred = false;
  for (; count > 0; --count, ++action.value) add_resident(action, Op::resident);
}

void StepWriter::add_kernel(const Step& step, Action action) {
  using enum Map;
  if (step.kind == Kind::burst) {
    add_burst(step, 0, kShortestBurst + step.variant);
  } else if (step.kind == Kind::mapped) {
    add_mapping_kernel(action, Op::mapped,
                       pick(step, tofrom, to, from, alloc, present_tofrom, tofrom));
  } else if (step.kind == Kind::always) {
    add_mapping_kernel(action, Op::mapped, pick(step, always_to, always_from, always_tofrom));
  } else if (step.kind == Kind::small_input) {
    add_mapping_kernel(action, pick(step, Op::table, Op::parameters), tofrom);
  } else if (step.kind == Kind::reduction && step.variant % 2 != 0) {
    action.target.count = 1;
    add_mapping_kernel(action, Op::accumulate, tofrom);
  } else {
    add_resident(action, resident_kernel_of(step));
  }
}

void StepWriter::add_step(const Step& step, const Action& action) {
  if (step.kind <= Kind::reduction) {
    add_kernel(step, action);
  } else if (step.kind <= Kind::mapper) {
    add_object_kernel(step, action);
  } else if (step.kind <= Kind::update_object) {
    add_object_data(step, action);
  } else if (step.kind == Kind::enter) {
    const Mapping* const mapping = mapping_of(action, action.target);
    if (mapping == nullptr || mapping->references < kMostReferences) add_enter(step, action);
  } else if (step.kind == Kind::exit) {
    add_exit(step, action);
  } else if (step.kind == Kind::update) {
    define(action, action.target);
    add_on(action, Op::update, fitted(action, action.target), pick(step, Map::to, Map::from));
  } else if (step.kind == Kind::associate) {
    unmap(action, action.target.array);
    add_on(action, Op::associate, action.target, Map::to);
  } else if (step.kind == Kind::memcpy) {
    add_copy(step, action);
  } else if (step.kind == Kind::presence) {
    add_presence(action, pick(step, Op::is_present, Op::take_address),
                 step.span % 4 == 0 ? action.source.array : action.target.array);
  } else if (step.kind == Kind::taskwait) {
    strand_->wait_for_tasks();
  } else {
    strand_->add({.op = step.kind == Kind::clock ? Op::clock : Op::pause, .value = step.value});
  }
}

void StepWriter::add_resident(Action action, Op op) {
  action.op = op;
  if (op == Op::scalar_from || op == Op::sum) action.source = std::exchange(action.target, {});
  for (Section* const section : {&action.target, &action.source}) {
    *section =
        op == Op::view_closure ? with_address(action, *section) : made_present(action, *section);
  }
  if (op == Op::through_base && !mapping_of(action, action.target)->has_array_as_base) {
    action.op = Op::resident;
  }
  strand_->add(std::move(action));
}

void StepWriter::add_mapping_kernel(Action action, Op op, Map map) {
  action.op = op;
  action.map = map;
  if (map == Map::present_tofrom) action.target = made_present(action, action.target);
  for (Section* const section : {&action.target, &action.source}) {
    define(action, *section);
    *section = fitted(action, *section);
  }
  strand_->add(std::move(action));
}

void StepWriter::add_enter(const Step& step, Action action) {
  using enum Map;
  action.map = pick(step, to, alloc, to, always_to, alloc, to, to);
  action.op = step.variant % 7 >= 4 ? Op::enter_both : Op::enter;
  if (action.map == always_to) define(action, action.target);
  action.target = fitted(action, action.target);
  // Two pointers to the same data count as two references.
  if (step.variant % 7 == 6) action.source = action.target;
  action.source = action.op == Op::enter ? Section{} : fitted(action, action.source);
  strand_->add(std::move(action));
}

void StepWriter::add_exit(const Step& step, Action action) {
  using enum Map;
  action.map = pick(step, from, release, remove, always_from, release, from, from);
  // The shared array may be present for another bank, whose reference this one must not give up.
  const bool has_source = step.variant % 7 == 4 || step.variant % 7 == 5;
  const bool may_release =
      action.source.array != kSharedArray || mapping_of(action, action.source) != nullptr;
  action.op = has_source && may_release ? Op::exit_both : Op::exit;
  if (downloads(action.map)) define(action, action.target);
  action.target = fitted(action, action.target);
  action.source = action.op == Op::exit ? Section{} : fitted(action, action.source);
  strand_->add(std::move(action));
}

void StepWriter::add_copy(const Step& step, Action action) {
  action.op = pick(step, Op::memcpy, Op::memcpy_on_devices, Op::memcpy_rect);
  action.map = pick(step, Map::from, Map::to);
  action.target = with_address(action, action.target);
  if (action.op == Op::memcpy_on_devices) {
    Action elsewhere = action;
    elsewhere.device = action.source_device = (action.device + step.span) % devices_;
    action.source = with_address(elsewhere, action.source);
    action.target.count = action.source.count = std::min(action.target.count, action.source.count);
  } else {
    action.source = {};
  }
  if (action.op == Op::memcpy_rect) {
    action.target.count = std::min(action.target.count, kMostRows * kRowSize);
    if (action.target.count < kRowSize) action.op = Op::memcpy;
  }
  strand_->add(std::move(action));
}

void StepWriter::add_presence(const Action& action, Op op, unsigned array) {
  const Section whole = Section::whole(array);
  // Another bank may have the shared array mapped.
  if (array == kSharedArray && mapping_of(action, whole) == nullptr) return;
  add_on(action, op, fitted(action, whole));
}

void StepWriter::add_enclosure(const Step& step, Action action, std::span<const Step> steps,
                               unsigned round) {
  if (step.kind == Kind::data_region) {
    add_region(step, std::move(action), steps, round);
  } else if (step.kind == Kind::enter_and_exit) {
    add_enter(step, action);
    add_round(steps, round);
    add_exit(step, std::move(action));
  } else {
    Strand child = strand_->child();
    StepWriter{child, devices_}.add_round(steps, round);
    strand_->add_child(step.kind == Kind::thread ? Op::thread : Op::host_task, std::move(child));
  }
}

void StepWriter::add_region(const Step& step, Action action, std::span<const Step> steps,
                            unsigned round) {
  using enum Map;
  action.op = Op::enter_both;
  action.map = pick(step, alloc, tofrom, to, from, always_tofrom, alloc);
  action.deferred = false;
  if (action.map == always_tofrom) define(action, action.target);
  action.target = fitted(action, action.target);
  action.source = fitted(action, action.source);
  strand_->add_region(action, [&] {
    add_round(steps, round);
    // The body may have unmapped the region's data, and mapped other sections in its place.
    for (const Section section : {action.target, action.source}) {
      if (fitted(action, section) != section) unmap(action, section.array);
    }
    if (action.source.array == kSharedArray) made_present(action, action.source);
    if (downloads(action.map)) define(action, action.target);
  });
}

void StepWriter::check_everything() {
  for (unsigned array = 0; array < kArrays; ++array) {
    const Section whole = Section::whole(array);
    strand_->add({.op = Op::check_host, .target = whole});
    for (unsigned device = 0; device < devices_; ++device) {
      const Action action{.device = device, .target = whole};
      if (mapping_of(action, whole) != nullptr) add_resident(action, Op::sum);
    }
  }
}

void StepWriter::unmap_everything() {
  for (unsigned object = 0; object < kObjects; ++object) {
    while (strand_->model().references_to(object) != 0) {
      strand_->add({.op = Op::exit_struct, .device = object / kObjectsOnDevice, .object = object});
    }
  }
  for (unsigned device = 0; device < devices_; ++device) {
    for (unsigned array = 0; array < kArrays; ++array) {
      unmap({.device = device}, array);
      add_presence({.device = device}, Op::is_present, array);
    }
  }
}

}  // namespace funnel::property::ordinary
