#include "scripter.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace funnel::property::ordinary {
namespace {

unsigned threads_of(const Phase& phase) { return phase.crew >= Crew::team ? phase.threads : 1; }
unsigned banks_of(const Phase& phase) { return std::min({phase.banks, threads_of(phase), kBanks}); }

}  // namespace

Scripter::Scripter(unsigned devices) : devices_{devices} {
  for (unsigned bank = 0; bank < kBanks; ++bank) banks_.emplace_back(bank);
}

std::vector<Turn> Scripter::turns_of(const Phase& phase) {
  const unsigned length = phase.rounds_in_turn != 0 ? phase.rounds_in_turn : phase.rounds;
  std::vector<Turn> turns;
  for (unsigned turn = 0; turn * length < phase.rounds; ++turn) {
    const unsigned end = std::min((turn + 1) * length, phase.rounds);
    for (unsigned bank = 0; bank < banks_of(phase); ++bank) {
      Strand strand{banks_[bank], bank};
      StepWriter writer{strand, devices_};
      for (unsigned round = turn * length; round < end; ++round) {
        writer.add_round(phase.steps, round);
      }
      // No call comes between the closing kernels and the handover.
      strand.wait_for_tasks();
      if (!phase.steps.empty()) writer.add_burst(phase.steps.front(), end, phase.closing_kernels);
      turns.push_back({(bank + turn) % threads_of(phase), bank, turn, std::move(strand).finish()});
    }
  }
  return turns;
}

Actions Scripter::on_banks(unsigned count, void (StepWriter::*add)()) {
  Actions actions;
  for (unsigned bank = 0; bank < count; ++bank) {
    Strand strand{banks_[bank], bank};
    (StepWriter{strand, devices_}.*add)();
    std::ranges::move(std::move(strand).finish(), std::back_inserter(actions));
  }
  return actions;
}

Actions Scripter::checks_after(const Phase& phase) {
  return on_banks(banks_of(phase), &StepWriter::check_everything);
}

Actions Scripter::unmapping() {
  Actions actions = on_banks(kBanks, &StepWriter::unmap_everything);
  // Only now has every bank let go of the shared array.
  for (unsigned device = 0; device < devices_; ++device) {
    actions.push_back({.op = Op::is_present,
                       .device = device,
                       .target = Section::whole(kSharedArray),
                       .presence = Presence::absent});
  }
  return actions;
}

}  // namespace funnel::property::ordinary
