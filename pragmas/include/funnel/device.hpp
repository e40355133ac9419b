// What the functions' device versions share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

// Declares `device::name` as the variant of the next function in all device code, and in a target
// region that falls back to the host. Without the scores, a parallel region inside or around the
// target region would select the launching variant there.
// clang-format off
#define FUNNEL_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define FUNNEL_DEVICE_VARIANTS(name)                                                 \
  FUNNEL_PRAGMA(omp declare variant(device::name<device::By::thread>)                \
    match(device = {kind(nohost)}))                                                  \
  FUNNEL_PRAGMA(omp declare variant(device::name<device::By::team>)                  \
    match(construct = {target}, implementation = {vendor(score(100000) : llvm)}))    \
  FUNNEL_PRAGMA(omp declare variant(device::name<device::By::thread>)                \
    match(construct = {target, parallel}, implementation = {vendor(score(200000) : llvm)}))
// clang-format on

namespace funnel::device {

/// Who does the work of a call in a target region.
enum class By : std::uint8_t {
  thread,  ///< The caller alone.
  team,    ///< A parallel region that the call opens.
};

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

/// `body` is a copy, because clang leaves a temporary where a GPU's other threads cannot read it.
template <By Who, typename Body>
void for_each(std::size_t count, Body body) {
  if constexpr (Who == By::team) {
#pragma omp parallel for
    for (std::size_t i = 0; i < count; ++i) body(i);
  } else {
    for (std::size_t i = 0; i < count; ++i) body(i);
  }
}

}  // namespace funnel::device
