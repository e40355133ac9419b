// Calls a twin's kernels and outlined regions, whose parameters are all one word wide.
#pragma once

#include <cstdint>
#include <span>

namespace funnel::emulator {

using Code = void (*)();
using Word = std::uintptr_t;

void invoke(Code code, std::span<Word> arguments);

}  // namespace funnel::emulator
