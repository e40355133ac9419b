#include "model.hpp"

#include <algorithm>

namespace funnel::property {
namespace {

using Words = std::vector<Word>;

void copy_section(const Action& action, const Words& from, Words& to) {
  std::copy_n(from.begin() + action.offset, action.count, to.begin() + action.offset);
}

Word sum_of_terms(const Words& source, unsigned count, Word value) {
  Word sum = 0;
  for (unsigned i = 0; i < count; ++i) sum += term(source[i % source.size()], value);
  return sum;
}

Word value_at(const Action& action, unsigned i) {
  if (action.op == Op::short_firstprivate) return term(i % kShortTable, action.value);
  if (action.op == Op::long_firstprivate) return term(i % kLongTable, action.value);
  return action.value;
}

}  // namespace

Model::Model() {
  for (unsigned buffer = 0; buffer < kBuffers; ++buffer) {
    for (unsigned i = 0; i < size_of(buffer); ++i) {
      on_host(buffer).words.push_back(initial_word(buffer, i));
    }
  }
}

void Model::compute(const Action& action) {
  const auto device = action.device;
  const bool runs_on_host = action.op == Op::host || action.op == Op::if_false;
  Words& target = (runs_on_host ? on_host(action.target) : seen_by(device, action.target)).words;
  Words& source = (runs_on_host ? on_host(action.source) : seen_by(device, action.source)).words;
  if (action.op == Op::reduction) {
    target[action.offset] += sum_of_terms(source, action.count, action.value);
    return;
  }

  Words& host_target = on_host(action.target).words;
  const bool refreshes = action.op == Op::always && &target != &host_target;
  if (refreshes) copy_section(action, host_target, target);
  Word turns = 0;
  if (action.op == Op::mapper || action.op == Op::attached) {
    const bool viewed = residence(device, action.target) == Residence::viewed;
    Copy& view = viewed ? on(device, action.target) : on_host(action.target);
    turns = view.turns = blend(view.turns, 0, action.value);
  }
  const bool adds = action.access == Access::inoutset || action.access == Access::mutexinoutset;
  for (unsigned i = 0; i < action.count; ++i) {
    Word& word = target[action.offset + i];
    const Word input = source[i % source.size()];
    const Word value = value_at(action, i) + turns;
    word = adds ? word + term(input, value) : blend(word, input, value);
  }
  if (refreshes) copy_section(action, target, host_target);
}

void Model::move(const Action& action) {
  Copy& host = on_host(action.target);
  Copy& device = on(action.device, action.target);
  switch (action.op) {
    case Op::enter_to:
      device = {host.words, 0, Residence::mapped};
      break;
    case Op::enter_alloc:
      device = {Words(host.words.size()), 0, Residence::mapped};
      break;
    case Op::enter_view:
    case Op::update_view_to:
      device = {host.words, host.turns, Residence::viewed};
      break;
    case Op::associate:
      device = {host.words, 0, Residence::associated};
      break;
    case Op::exit_view:
      host.turns = device.turns;
      [[fallthrough]];
    case Op::exit_from:
    case Op::disassociate:
      host.words = device.words;
      [[fallthrough]];
    case Op::exit_delete:
      device = {};
      break;
    case Op::update_view_from:
      host = {device.words, device.turns};
      break;
    case Op::update_to:
    case Op::async_to:
      copy_section(action, host.words, device.words);
      break;
    case Op::update_from:
    case Op::async_from:
      copy_section(action, device.words, host.words);
      break;
    default:
      break;
  }
}

void Model::execute(Action& action) {
  Copy& host = on_host(action.target);
  if (action.op <= Op::host) {
    compute(action);
  } else if (action.op <= Op::disassociate) {
    move(action);
  } else if (action.op == Op::overwrite || action.op == Op::detached) {
    for (unsigned i = 0; i < action.count; ++i) {
      host.words[action.offset + i] = blend(host.words[action.offset + i], i, action.value);
    }
  } else if (action.op == Op::check_host) {
    action.expected = digest(host.words, host.turns);
  } else if (action.op == Op::check_device) {
    action.expected = digest(on(action.device, action.target).words, 0);
  } else if (action.op == Op::in_reduction) {
    Word total = action.value + term(0, action.value);
    for (unsigned part = 0; part < kReductionParts; ++part) {
      total += sum_of_terms(seen_by(action.device, action.source).words, action.count, part);
    }
    action.expected = total;
  }
}

}  // namespace funnel::property
