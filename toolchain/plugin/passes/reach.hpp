// All the code that a combined loop can execute, and how often each part of it runs.
#pragma once

#include <cstdint>
#include <vector>

#include "combined_loop.hpp"

namespace funnel::plugin {

/// Only the number of iterations is the same on every grid.
enum class Phase : std::uint8_t {
  /// Once in each thread: the kernel and the function for `teams`.
  thread,
  /// Once in each thread for each chunk: the function for `parallel`, around the loop's body.
  chunk,
  /// Once for each iteration: the loop's body.
  iteration,
};

/// An instruction in one phase. A function that is called in several phases has steps in each.
struct Step {
  const llvm::Instruction* instruction = nullptr;
  Phase phase = Phase::thread;
  /// The phase in which the instruction's function was called, and so the one that its parameters
  /// and variables belong to. It differs from `phase` only in the loop's body itself.
  Phase frame = Phase::thread;
};

/// It leaves out the loop's framework.
using Reach = std::vector<Step>;

[[nodiscard]] Reach reach_of(const CombinedLoop& loop);

/// What the checks know about the target of a call.
enum class Callee : std::uint8_t {
  /// A function whose instructions are a part of the reach.
  followed,
  intrinsic,
  /// A function of NVIDIA's libdevice. It computes from its arguments alone, and may write a second
  /// result through a pointer.
  mathematics,
  /// __kmpc_alloc_shared, with which clang makes a local variable whose address is taken.
  allocation,
  /// It frees such a variable, or it ends the kernel after a failed assertion.
  harmless,
  unknown,
};

[[nodiscard]] Callee callee_of(const llvm::CallBase& call);

}  // namespace funnel::plugin
