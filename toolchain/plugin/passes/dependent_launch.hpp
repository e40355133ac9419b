// Prepares a kernel for CUDA's programmatic dependent launch, by which the device sets a kernel up
// while its predecessor's writes are still on their way to memory.
#pragma once

#include <llvm/IR/Function.h>

#include "reach.hpp"

namespace funnel::plugin {

/// Whether the GPU has the instruction for the wait, and no load could be moved ahead of it.
[[nodiscard]] bool can_await_predecessor(const llvm::Function& kernel, const Reach& reach);

/// The kernel's first act becomes to wait for its predecessor, if it has been given any dynamic
/// shared memory. The runtime asks for the wait in that way, since the kernel has no other use for
/// such memory. A wait that always happened would also follow the edges from a kernel's start.
void await_predecessor(llvm::Function& kernel);

}  // namespace funnel::plugin
