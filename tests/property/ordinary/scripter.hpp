// Turns phases into the turns of their threads. Data and mappings carry over between phases.
#pragma once

#include <vector>

#include "steps.hpp"

namespace funnel::property::ordinary {

class Scripter {
 public:
  explicit Scripter(unsigned devices);

  /// A turn comes after those that it waits for.
  std::vector<Turn> turns_of(const Phase& phase);

  // These are for the initial thread, once a phase's threads have ended.
  Actions checks_after(const Phase& phase);
  Actions unmapping();

 private:
  Actions on_banks(unsigned count, void (StepWriter::*add)());

  unsigned devices_;
  std::vector<Model> banks_;
};

}  // namespace funnel::property::ordinary
