// The real arrays. They last until the program ends.
#pragma once

#include <span>

#include "action.hpp"

namespace funnel::property::ordinary {

void create_arrays();

/// A section of the action's bank.
std::span<Word> on_host(const Action& action, Section section);

/// Where the program keeps the device address of a mapping, once it has asked for it.
struct TakenAddress {
  Word* address = nullptr;
  /// The index of the array's word that is there.
  unsigned first = 0;

  [[nodiscard]] Word* of(Section section) const { return address + (section.first - first); }
};
TakenAddress& taken_address(const Action& action, unsigned device, unsigned array);

/// Says what went wrong, and ends the program with status 1.
[[noreturn]] void fail(const char* what, const Action& action);

inline void require(bool holds, const char* what, const Action& action) {
  if (!holds) fail(what, action);
}

}  // namespace funnel::property::ordinary
