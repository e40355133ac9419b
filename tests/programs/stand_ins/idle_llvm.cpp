// The rest of libomptarget.cpp's library: every other function that Funnel looks for does nothing.
// libomp comes first in the search, so its functions are still its own.
#include "llvm/v19/symbols.hpp"

#define FUNNEL_IDLE(member, symbol, ...)                         \
  extern "C" [[gnu::weak]] void idle_##member() __asm__(symbol); \
  void idle_##member() {}
FUNNEL_LLVM_FUNCTIONS(FUNNEL_IDLE)
