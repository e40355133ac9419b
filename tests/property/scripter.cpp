#include "scripter.hpp"

#include <algorithm>
#include <utility>

#include "choices.hpp"

namespace funnel::property {
namespace {

/// For regions that run on one device thread.
constexpr unsigned kLongestSerialLoop = 128;

template <typename Places, typename Visit>
void for_each_place(const Places& places, Visit visit) {
  for (unsigned index = 0; index < Place::kCount; ++index) {
    if (places[index]) visit(Place{index});
  }
}

auto places_of(unsigned first_buffer, unsigned buffers) {
  std::bitset<Place::kCount> places;
  for (unsigned i = 0; i < buffers * Place::kSides; ++i) {
    places.set(Place::on_host(first_buffer).index + i);
  }
  return places;
}

}  // namespace

Script Scripter::script(const Phase& phase) {
  const unsigned strands = phase.team >= Team::every_thread ? std::min(phase.threads, kBanks) : 1;
  const unsigned period =
      phase.rounds_between_barriers != 0 ? phase.rounds_between_barriers : phase.rounds;
  Script script;
  for (unsigned first = 0; first < phase.rounds; first += period) {
    Epoch& epoch = script.epochs.emplace_back();
    for (unsigned strand = 0; strand < strands; ++strand) {
      Block block{.bank = (strand + (first / period)) % strands,
                  .may_detach = phase.team != Team::team_of_one && phase.team != Team::league,
                  .short_lived = phase.team == Team::native_threads};
      if (first != 0) check_and_overwrite(block, places_of(block.bank * kBankSize, kBankSize));
      for (block.round = first; block.round < std::min(first + period, phase.rounds);
           ++block.round) {
        add_steps(block, steps_in_round(phase, block.round));
      }
      epoch.push_back(std::move(block.actions));
    }
  }
  Block after;
  check_and_overwrite(after, places_of(0, strands * kBankSize));
  script.checks = std::move(after.actions);
  return script;
}

void Scripter::add_steps(Block& block, std::span<const Step> steps) {
  while (!steps.empty()) {
    const Step& step = steps.front();
    steps = steps.subspan(1);
    if (block.must_not_block && step.kind >= Kind::taskwait) continue;
    Action action = operands_of(step, block.bank, block.round, devices_);
    action.in_untied_task = block.in_untied_task;
    if (block.must_not_block && action.spelling == Spelling::blocking) {
      action.spelling = Spelling::iterators;
    }
    if (step.kind <= Kind::host) {
      add_computation(block, step, action);
    } else if (step.kind == Kind::enter) {
      add_exit(block, step, action);
      add_enter(block, step, action);
    } else if (step.kind == Kind::exit) {
      add_exit(block, step, action);
    } else if (step.kind <= Kind::update_from) {
      add_update(block, step, action);
    } else if (step.kind == Kind::relay) {
      add_relay(block, step, action);
    } else if (step.kind == Kind::pause) {
      emit(block, {.op = Op::pause, .value = step.value});
    } else if (step.kind <= Kind::in_reduction) {
      add_wait(block, step, action);
    } else {
      const auto inner = steps.first(std::min<std::size_t>(step.span, steps.size()));
      steps = steps.subspan(inner.size());
      add_enclosure(block, step, action, inner);
    }
  }
}

void Scripter::add_computation(Block& block, const Step& step, Action action) {
  const Op op = computation_of(step);
  if (op == Op::resident) {
    for (const unsigned buffer : {action.target, action.source}) {
      Action enter = action;
      enter.target = buffer;
      add_enter(block, step, enter);
    }
  }
  action.op = op;
  if (op != Op::resident && step.source >= kBankSize - 1) action.source = kSharedBuffer;
  const bool has_view = op == Op::mapper || op == Op::attached;
  if (has_view || op == Op::if_true || op == Op::if_false) {
    action.count = std::min(action.count, kLongestSerialLoop);
  }

  if (op == Op::resident || op == Op::mapped || op == Op::host) action.access = step.access;
  // Tasks that each map the buffer and copy it back cannot share it.
  if (action.access == Access::inoutset && op == Op::mapped &&
      !model_.is_present(action.device, action.target)) {
    action.access = Access::mutexinoutset;
  }

  if (op == Op::host || op == Op::if_false) {
    depend(block, action, Place::on_host(action.target), action.access);
    depend(block, action, Place::on_host(action.source), Access::in);
  } else {
    const Residence residence = model_.residence(action.device, action.target);
    depend_on_map(block, action, action.target, action.access);
    depend_on_map(block, action, action.source, Access::in);
    if (residence != Residence::absent &&
        (op == Op::always || (has_view && residence != Residence::viewed))) {
      depend(block, action, Place::on_host(action.target), action.access);
    }
  }
  emit(block, std::move(action));
}

void Scripter::add_enter(Block& block, const Step& step, Action action) {
  if (model_.is_present(action.device, action.target)) return;
  const Place host = Place::on_host(action.target);
  const Place device = Place::on(action.device, action.target);
  action.op = pick(step.variant, Op::enter_to, Op::enter_alloc, Op::enter_view, Op::enter_to,
                   block.must_not_block ? Op::enter_to : Op::associate);
  if (action.op == Op::associate) {
    wait_for(block, Places{}.set(host.index).set(device.index));
    emit(block, std::move(action));
    return;
  }
  depend(block, action, device, Access::out);
  if (action.op == Op::enter_alloc) {
    emit(block, action);
    action.op = Op::update_to;
    action.offset = 0;
    action.count = size_of(action.target);
  }
  depend(block, action, host, Access::in);
  emit(block, std::move(action));
}

void Scripter::add_exit(Block& block, const Step& step, Action action) {
  const Residence residence = model_.residence(action.device, action.target);
  if (residence == Residence::absent) return;
  const Place host = Place::on_host(action.target);
  const Place device = Place::on(action.device, action.target);
  if (residence == Residence::associated) {
    if (block.must_not_block) return;
    wait_for(block, Places{}.set(host.index).set(device.index));
    action.op = Op::disassociate;
  } else {
    action.op = residence == Residence::viewed
                    ? Op::exit_view
                    : pick(step.variant, Op::exit_from, Op::exit_from, Op::exit_delete);
    depend(block, action, device, Access::inout);
    if (action.op != Op::exit_delete) depend(block, action, host, Access::out);
  }
  emit(block, std::move(action));
}

void Scripter::add_update(Block& block, const Step& step, Action action) {
  add_enter(block, step, action);
  const bool to = step.kind == Kind::update_to;
  const Residence residence = model_.residence(action.device, action.target);
  action.op = to ? Op::update_to : Op::update_from;
  if (residence == Residence::viewed && step.variant % 2 == 0) {
    action.op = to ? Op::update_view_to : Op::update_view_from;
  } else if (residence == Residence::associated && step.variant % 2 == 0) {
    action.op = to ? Op::async_to : Op::async_from;
    action.spelling = Spelling::objects;
  }
  depend(block, action, Place::on(action.device, action.target), to ? Access::out : Access::in);
  depend(block, action, Place::on_host(action.target), to ? Access::in : Access::out);
  emit(block, std::move(action));
}

// Later tasks use another token, so only the empty task orders them after the earlier ones.
void Scripter::add_relay(Block& block, const Step& step, const Action& action) {
  const Place place = step.variant % 2 == 0 ? Place::on(action.device, action.target)
                                            : Place::on_host(action.target);
  Action relay{.op = Op::taskwait_depend_nowait};
  depend(block, relay, place, Access::inout);
  relayed_.flip(place.index);
  depend(block, relay, place, Access::inout);
  emit(block, std::move(relay));
}

void Scripter::add_wait(Block& block, const Step& step, Action action) {
  const Place place = step.variant % 2 == 0 ? Place::on_host(action.target)
                                            : Place::on(action.device, action.target);
  if (step.kind == Kind::in_reduction) {
    action.op = Op::in_reduction;
    action.spelling = Spelling::iterators;
    action.count = std::min(action.count, kLongestSerialLoop);
    depend_on_map(block, action, action.source, Access::in);
    emit(block, std::move(action));
  } else if (step.kind == Kind::taskwait) {
    emit(block, {.op = Op::taskwait});
    check_and_overwrite(block, places_of(action.target, 1) | places_of(action.source, 1));
  } else if (step.access == Access::inout) {
    Action wait{.op = Op::taskwait_depend};
    depend(block, wait, place, Access::in);
    emit(block, std::move(wait));
    check(block, place);
  } else {
    wait_for(block, Places{}.set(place.index));
    check_and_overwrite(block, Places{}.set(place.index));
  }
}

void Scripter::add_enclosure(Block& block, const Step& step, Action action,
                             std::span<const Step> steps) {
  if (step.kind == Kind::detach) {
    add_detached(block, std::move(action), steps);
    return;
  }
  action.spelling = Spelling::iterators;
  if (step.kind == Kind::parent && block.in_untied_task) {
    action.op = Op::undeferred_task;
  } else if (step.kind == Kind::parent) {
    action.op = pick(step.variant, Op::tied_task, Op::untied_task, Op::untied_task, Op::final_task,
                     Op::undeferred_task);
  } else if (step.kind == Kind::region) {
    action.op = pick(block.short_lived ? 0 : step.variant, Op::region_of_one, Op::region_of_two);
  } else if (step.kind == Kind::target_data) {
    action.op = Op::target_data;
  } else {
    action.op = step.kind == Kind::thread ? Op::thread : Op::taskgroup;
  }

  Block inner{block.bank, block.round,
              block.may_detach && action.op != Op::final_task && action.op != Op::region_of_one,
              block.short_lived || action.op == Op::thread,
              block.in_untied_task || action.op == Op::untied_task};
  const Places relayed = relayed_;
  add_steps(inner, steps);
  action.body = std::move(inner.actions);
  if (step.kind == Kind::taskgroup || step.kind == Kind::target_data) {
    emit(block, std::move(action));
    block.touched |= inner.touched;
    block.written |= inner.written;
    if (step.kind == Kind::taskgroup) check_and_overwrite(block, inner.written);
    return;
  }

  // The body's tasks have another parent, so their dependences mean nothing out here.
  relayed_ = relayed;
  if (step.kind != Kind::parent) {
    wait_for(block, inner.touched);
    if (step.kind == Kind::thread) action.body.push_back({.op = Op::taskwait});
    emit(block, std::move(action));
    check_and_overwrite(block, inner.touched);
    return;
  }
  depend_on_all(block, action, inner.touched);
  if (step.value % 3 != 0) {
    action.body.push_back({.op = Op::taskwait});
    emit(block, std::move(action));
    return;
  }
  // The parent ends before its children, and only the taskgroup covers them.
  emit(block, {.op = Op::taskgroup, .body = {std::move(action)}});
  check_and_overwrite(block, inner.touched);
}

// The issuing thread writes the buffer and fulfils the event only after it has issued the body.
void Scripter::add_detached(Block& block, Action action, std::span<const Step> steps) {
  if (!block.may_detach) {
    add_steps(block, steps);
    return;
  }
  const Place place = Place::on_host(action.target);
  wait_for(block, Places{}.set(place.index));
  action.op = Op::detached;
  depend(block, action, place, Access::inout);
  model_.execute(action);
  Block inner{.bank = block.bank,
              .round = block.round,
              .in_untied_task = block.in_untied_task,
              .must_not_block = true};
  add_steps(inner, steps);
  action.body = std::move(inner.actions);
  block.touched |= inner.touched;
  block.written |= inner.written;
  block.actions.push_back(std::move(action));
}

void Scripter::depend(Block& block, Action& action, Place place, Access access) const {
  if (place.buffer() == kSharedBuffer) return;
  action.dependences[access].push_back((2 * place.index) + (relayed_[place.index] ? 1 : 0));
  block.touched.set(place.index);
  if (access == Access::inout || access == Access::out) block.written.set(place.index);
}

void Scripter::depend_on_all(Block& block, Action& action, const Places& places) const {
  for_each_place(places, [&](Place place) { depend(block, action, place, Access::inout); });
}

void Scripter::depend_on_map(Block& block, Action& action, unsigned buffer, Access access) const {
  depend(block, action, Place::on(action.device, buffer), access);
  if (!model_.is_present(action.device, buffer)) {
    depend(block, action, Place::on_host(buffer), access);
  }
}

void Scripter::emit(Block& block, Action action) {
  model_.execute(action);
  std::vector<unsigned> settled;
  if (action.spelling == Spelling::blocking) {
    for (const Access access : {Access::inout, Access::out}) {
      std::ranges::copy(action.dependences[access], std::back_inserter(settled));
    }
  }
  block.actions.push_back(std::move(action));
  // Freshly allocated device memory holds nothing to check.
  if (block.actions.back().op == Op::enter_alloc) return;
  for (const unsigned token : settled) check(block, Place{token / 2});
}

void Scripter::wait_for(Block& block, const Places& places) {
  if (places.none()) return;
  Action wait{.op = Op::taskwait_depend};
  depend_on_all(block, wait, places);
  emit(block, std::move(wait));
}

void Scripter::check(Block& block, Place place) {
  block.touched.set(place.index);
  if (place.is_host()) {
    emit(block, {.op = Op::check_host, .target = place.buffer()});
  } else if (model_.is_present(place.device(), place.buffer())) {
    emit(block, {.op = Op::check_device, .target = place.buffer(), .device = place.device()});
  }
}

void Scripter::check_and_overwrite(Block& block, const Places& places) {
  // The host's copies come first, while a wait that returned early has not been made up for.
  for_each_place(places, [&](Place place) {
    if (!place.is_host()) return;
    check(block, place);
    emit(block, {.op = Op::overwrite, .target = place.buffer(), .count = 2 * kLeastCount});
  });
  for_each_place(places, [&](Place place) {
    if (!place.is_host()) check(block, place);
  });
}

}  // namespace funnel::property
