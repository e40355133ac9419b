#include "reach.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>

#include <utility>

namespace funnel::plugin {
namespace {

/// Clang's headers define complex multiplication and division as weak functions in every file.
bool is_complex_arithmetic(llvm::StringRef name) {
  return name == "__muldc3" || name == "__mulsc3" || name == "__divdc3" || name == "__divsc3";
}

}  // namespace

Callee callee_of(const llvm::CallBase& call) {
  const llvm::Function* function = call.getCalledFunction();
  if (function == nullptr) return Callee::unknown;
  if (function->isIntrinsic()) return Callee::intrinsic;
  // Without link-time optimisation, the OpenMP runtime's functions are defined in the module. Going
  // by their names first gives the same verdict with and without it.
  const llvm::StringRef name = function->getName();
  if (name.starts_with("__nv_")) return Callee::mathematics;
  if (name == "__kmpc_alloc_shared") return Callee::allocation;
  if (name == "__kmpc_free_shared" || name == "__assert_fail") return Callee::harmless;
  if (function->isDeclaration() || name.starts_with("__kmpc_")) return Callee::unknown;
  // The linker may replace a weak function with a different one.
  const bool is_final = !function->isInterposable() || is_complex_arithmetic(name);
  return is_final ? Callee::followed : Callee::unknown;
}

Reach reach_of(const CombinedLoop& loop) {
  Reach reach;
  llvm::SetVector<std::pair<const llvm::Function*, Phase>> frames;
  frames.insert({loop.kernel, Phase::thread});
  frames.insert({loop.parallel, Phase::chunk});
  for (std::size_t next = 0; next < frames.size(); ++next) {
    const auto [function, frame] = frames[next];
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (loop.framework.contains(&instruction)) continue;
      const Phase phase = loop.body.contains(instruction.getParent()) ? Phase::iteration : frame;
      reach.push_back({&instruction, phase, frame});
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call != nullptr && callee_of(*call) == Callee::followed) {
        frames.insert({call->getCalledFunction(), phase});
      }
    }
  }
  return reach;
}

}  // namespace funnel::plugin
