// What the functions' device versions share.
#pragma once

#include <cstdio>
#include <cstdlib>

// Declares `device::name` as the variant of the next function in all device code, and in a target
// region that falls back to the host. Without the score, a parallel region inside or around the
// target region would select the launching variant there.
//
// The device versions are templates, since a variant may not be inline unless its function is.
// They run on the calling thread: LLVM 19 leaves out the work of a parallel region that they would
// open on a GPU.
// clang-format off
#define FUNNEL_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define FUNNEL_DEVICE_VARIANTS(name)                                                \
  FUNNEL_PRAGMA(omp declare variant(device::name<>) match(device = {kind(nohost)})) \
  FUNNEL_PRAGMA(omp declare variant(device::name<>)                                 \
    match(construct = {target}, implementation = {vendor(score(100000) : llvm)}))
// clang-format on

namespace funnel::device {

/// Ends the program if there is a fault, since a target region cannot throw.
inline void refuse(const char* function, const char* fault) {
  if (fault == nullptr) return;
#ifdef __NVPTX__
  printf("%s: %s\n", function, fault);
  __builtin_trap();
#else
  std::fprintf(stderr, "%s: %s\n", function, fault);
  std::abort();
#endif
}

}  // namespace funnel::device
