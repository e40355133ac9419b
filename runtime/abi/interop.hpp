// What clang 19 passes for an `interop` construct.
#pragma once

#include <omp.h>

#include <cstdint>

#include "abi/kmp.hpp"

namespace funnel::abi {

/// Clang passes `target` for `init(target, targetsync : ...)` too, and drops `prefer_type`.
enum class InteropType : std::int32_t { target = 1, targetsync = 2 };

using InteropInit = void(const Ident*, ThreadId, omp_interop_t*, InteropType, std::int32_t device,
                         std::int32_t count, Dependence*, std::int32_t nowait);
using InteropUse = void(const Ident*, ThreadId, omp_interop_t*, std::int32_t device,
                        std::int32_t count, Dependence*, std::int32_t nowait);

}  // namespace funnel::abi
