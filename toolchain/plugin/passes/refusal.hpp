// How a check says that a kernel must keep LLVM's grid.
#pragma once

#include <llvm/ADT/Twine.h>

#include <string>

namespace funnel::plugin {

/// LLVM is built without exceptions, so this must never be thrown through one of its functions.
struct Refusal {
  /// A clause that can follow "the kernel keeps LLVM's grid, since".
  std::string reason;
};

inline constexpr const char* kNotCombined = "it is not a combined 'teams distribute parallel for'";

[[noreturn]] inline void refuse(const llvm::Twine& reason) { throw Refusal{reason.str()}; }

inline void require(bool condition, const llvm::Twine& reason) {
  if (!condition) refuse(reason);
}

}  // namespace funnel::plugin
