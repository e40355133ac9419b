// Where Funnel's parts are, which is always relative to this program, and how one is preloaded.
#pragma once

#include "child.hpp"
#include "files.hpp"

namespace funnel::cli {

/// The LLVM that this build of Funnel serves, and the name of its libomptarget.
inline constexpr unsigned kLlvm = __clang_major__;
inline constexpr const char* kLibomptarget = FUNNEL_LIBOMPTARGET_NAME;

/// Takes a path under the build's home, such as "lib/libfunnel.so".
[[nodiscard]] fs::path installed(const fs::path& part);

/// The prefix, which builds for several LLVMs may share. It is the home, or has that in lib/.
[[nodiscard]] fs::path prefix();

/// The variables that put Funnel into a program.
[[nodiscard]] Environment preloading();

}  // namespace funnel::cli
