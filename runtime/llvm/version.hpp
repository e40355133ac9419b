// Which LLVM this build serves. It is the one whose clang compiles it.
#pragma once

namespace funnel::llvm {

inline constexpr int kVersion = __clang_major__;

}  // namespace funnel::llvm
