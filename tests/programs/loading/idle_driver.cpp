// The rest of closed_gpu.cpp's library: every other function succeeds, and does nothing.
#include "driver/table.hpp"

#define FUNNEL_IDLE(member, symbol, type)                             \
  extern "C" [[gnu::weak]] CUresult idle_##member() __asm__(#symbol); \
  CUresult idle_##member() { return CUDA_SUCCESS; }
FUNNEL_DRIVER_FUNCTIONS(FUNNEL_IDLE)
