// The experiments of names.hpp. Each reports its figures on standard output.
#pragma once

#include <cstddef>

namespace funnel::experiments {

void streams();
void contexts();
void funneling();
void copies();
void sharing();
void priority();

/// The GPU's SMs, or a small number on the emulator.
std::size_t multiprocessors();

}  // namespace funnel::experiments
