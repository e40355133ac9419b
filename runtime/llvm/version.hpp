// Which LLVM this build serves. It is the one whose clang compiles it.
#pragma once

namespace funnel::llvm {

// The lint names the version, since one clang-tidy reads the builds for all of them.
#ifdef FUNNEL_LINTED_LLVM
inline constexpr int kVersion = FUNNEL_LINTED_LLVM;
#else
inline constexpr int kVersion = __clang_major__;
#endif

}  // namespace funnel::llvm
