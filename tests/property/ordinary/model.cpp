#include "model.hpp"

#include <algorithm>
#include <stdexcept>

namespace funnel::property::ordinary {

Model::Model(unsigned bank) {
  for (unsigned array = 0; array < kArrays; ++array) {
    for (unsigned i = 0; i < kArrayKinds[array].size; ++i) {
      host_[array].push_back(first_word(bank, array, i));
    }
  }
}

bool Model::is_attached(const Action& action) const {
  const Object& object = objects_[action.object];
  return object.references != 0 && object.attached == action.target &&
         has_live_pointee(object, action.device);
}

bool Model::pointer_may_go_stale(const Action& action) const {
  const Object& object = objects_[action.object];
  if (!uses_object(action.op) || object.references == 0) return false;
  const bool is_aimed_anew = !object.attached.empty() && object.attached != action.target;
  return object.pointer_may_be_stale || (is_aimed_anew && !has_live_pointee(object, action.device));
}

bool Model::has_live_pointee(const Object& object, unsigned device) const {
  const Mapping* const pointee = mapping(device, object.attached.array);
  return pointee != nullptr && pointee->number == object.attached_mapping;
}

std::span<Word> Model::on_host(Section section) {
  return std::span{host_[section.array]}.subspan(section.first, section.count);
}

std::span<Word> Model::on(unsigned device, Section section) {
  if (section.empty()) return {};
  auto& mapping = mappings_[device][section.array];
  if (!mapping || !mapping->section.contains(section)) {
    throw std::logic_error{"the scripter uses a section that is not mapped"};
  }
  return std::span{mapping->words}.subspan(section.first - mapping->section.first, section.count);
}

void Model::copy(unsigned device, Section section, Map direction) {
  if (direction == Map::to) {
    std::ranges::copy(on_host(section), on(device, section).begin());
  } else {
    std::ranges::copy(on(device, section), on_host(section).begin());
  }
}

void Model::enter(unsigned device, Section section, Map map) {
  if (section.empty()) return;
  auto& mapping = mappings_[device][section.array];
  const bool is_new = !mapping;
  if (is_new) {
    mapping = {.section = section,
               .number = ++mappings_made_,
               .defined = uploads(map),
               .words = std::vector<Word>(section.count)};
  }
  ++mapping->references;
  if (uploads(map) && (is_new || is_always(map))) copy(device, section, Map::to);
}

void Model::leave(unsigned device, Section section, Map map) {
  auto& mapping = mappings_[device][section.array];
  if (section.empty() || !mapping) return;
  const bool is_last = !mapping->associated && (--mapping->references == 0 || map == Map::remove);
  if (downloads(map) && (is_last || is_always(map))) copy(device, section, Map::from);
  if (is_last) mapping.reset();
}

void Model::enter_struct(Object& object) {
  if (object.references++ != 0) return;
  object.on_device = object.on_host;
  object.attached = {};
  object.pointer_may_be_stale = false;
}

void Model::leave_struct(Object& object, Map map) {
  if (object.references == 0) return;
  if (--object.references == 0 && downloads(map)) object.on_host = object.on_device;
}

// libomptarget attaches the pointer at every map of the pointee, even if both were present.
void Model::attach(const Action& action) {
  Object& object = objects_[action.object];
  enter_struct(object);
  enter(action.device, action.target, Map::to);
  object.pointer_may_be_stale = pointer_may_go_stale(action);
  object.attached = action.target;
  object.attached_mapping = mapping(action.device, action.target.array)->number;
}

void Model::compute(Action& action) {
  const auto target = on(action.device, action.target);
  const auto source = on(action.device, action.source);
  const auto input = [&](unsigned i) { return source[i % source.size()]; };
  const auto blend_all = [&](auto value_at) {
    for (unsigned i = 0; i < target.size(); ++i)
      target[i] = blend(target[i], input(i), value_at(i));
  };
  const auto sum_all = [&] {
    Word sum = 0;
    for (const Word word : source) sum += term(word, action.value);
    return sum;
  };
  Word value = action.value;
  if (action.op == Op::fill) {
    for (unsigned i = 0; i < target.size(); ++i) target[i] = term(i, value);
    mappings_[action.device][action.target.array]->defined = true;
  } else if (action.op == Op::mapped && !uploads(action.map)) {
    for (unsigned i = 0; i < target.size(); ++i) target[i] = term(input(i), value);
  } else if (action.op == Op::serial) {
    target.front() = churn(target.front() + source.back(), value);
  } else if (action.op == Op::scalar_tofrom) {
    action.expected = target.front() = blend(target.front(), source.back(), value);
  } else if (action.op == Op::scalar_from) {
    action.expected = term(source.front(), source.back());
  } else if (action.op == Op::sum) {
    action.expected = digest({{value + sum_all(), std::ranges::max(source)}}, 0);
  } else if (action.op == Op::accumulate) {
    target.front() += sum_all();
  } else if (action.op == Op::table || action.op == Op::parameters) {
    blend_all([&](unsigned i) { return term(i % kTableSize, value); });
  } else {
    if (uses_object(action.op)) {
      Members& members = objects_[action.object].on_device;
      members.turns = blend(members.turns, 0, value);
      value += members.weight;
    }
    blend_all([&](unsigned /*i*/) { return value; });
  }
}

// A kernel with no map clause finds its data present, so mapping that changes nothing.
void Model::launch(Action& action) {
  if (uses_object(action.op)) {
    attach(action);
  } else {
    enter(action.device, action.target, action.map);
  }
  enter(action.device, action.source, Map::to);
  compute(action);
  leave(action.device, action.source, Map::to);
  leave(action.device, action.target, action.map);
  if (uses_object(action.op)) leave_struct(objects_[action.object], Map::from);
}

void Model::change_object(Action& action) {
  Object& object = objects_[action.object];
  switch (action.op) {
    case Op::enter_struct:
      enter_struct(object);
      break;
    case Op::enter_object:
    case Op::enter_pointee:
    case Op::enter_mapper:
      attach(action);
      break;
    case Op::exit_object:
    case Op::exit_struct:
    case Op::exit_pointee:
    case Op::exit_mapper:
      leave(action.device, action.target, Map::from);
      leave_struct(object, action.op == Op::exit_pointee ? Map::release : Map::from);
      break;
    case Op::update_struct:
      if (object.references == 0) break;
      if (action.map == Map::to) object.on_device = object.on_host;
      if (action.map == Map::from) object.on_host = object.on_device;
      break;
    case Op::aim:
      object.aim = action.target;
      break;
    default:
      action.target = object.aim;
      action.pointer_may_be_stale = object.pointer_may_be_stale;
      action.expected = digest({{object.on_host.weight, object.on_host.turns}}, 0);
      object.on_host.weight = blend(object.on_host.weight, 0, action.value);
  }
}

void Model::call_routine(Action& action) {
  const unsigned device = action.device;
  const Section target = action.target;
  auto& mapping = mappings_[device][target.array];
  switch (action.op) {
    case Op::associate:
      enter(device, target, Map::to);
      mapping->associated = mapping->address_taken = true;
      break;
    case Op::disassociate:
      if (action.map == Map::from) copy(device, target, Map::from);
      mapping.reset();
      break;
    case Op::memcpy:
      copy(device, target, action.map);
      break;
    case Op::memcpy_rect:
      for (unsigned row = target.first; row + kRowSize <= target.end(); row += kRowSize) {
        copy(device, {target.array, row + 1, kRowSize - 1}, action.map);
      }
      break;
    case Op::memcpy_on_devices:
      std::ranges::copy(on(action.source_device, action.source), on(device, target).begin());
      break;
    default:
      if (!mapping) break;
      action.presence = mapping->address_taken ? Presence::known : Presence::present;
      if (action.op == Op::take_address) mapping->address_taken = true;
  }
}

void Model::execute(Action& action) {
  const Op op = action.op;
  if (is_kernel(op)) {
    launch(action);
  } else if (uses_object(op)) {
    change_object(action);
  } else if (op == Op::enter || op == Op::enter_both) {
    auto& target = mappings_[action.device][action.target.array];
    const bool is_new = !target;
    enter(action.device, action.target, action.map);
    enter(action.device, action.source, Map::to);
    if (is_new) target->has_array_as_base = true;
  } else if (op == Op::exit || op == Op::exit_both) {
    leave(action.device, action.source, Map::release);
    leave(action.device, action.target, action.map);
  } else if (op == Op::update) {
    if (mapping(action.device, action.target.array) != nullptr) {
      copy(action.device, action.target, action.map);
    }
  } else if (op <= Op::take_address) {
    call_routine(action);
  } else if (op == Op::overwrite) {
    for (Word& word : on_host(action.target)) word = blend(word, 0, action.value);
  } else if (op == Op::check_host) {
    action.expected = digest_from_end(on_host(action.target));
  }
}

}  // namespace funnel::property::ordinary
