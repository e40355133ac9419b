#include "writes.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "refusal.hpp"

namespace funnel::plugin {

llvm::SmallVector<const llvm::Value*, 2> written_by(const llvm::Instruction& instruction) {
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    return {store->getPointerOperand()};
  }
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    return {update->getPointerOperand()};
  }
  if (const auto* fill = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    return {fill->getRawDest()};
  }
  llvm::SmallVector<const llvm::Value*, 2> addresses;
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call != nullptr && callee_of(*call) == Callee::mathematics) {
    for (const llvm::Value* argument : call->args()) {
      if (argument->getType()->isPointerTy()) addresses.push_back(argument);
    }
  }
  return addresses;
}

void check_writes(const Reach& reach, const PointsTo& points_to) {
  for (const Step& step : reach) {
    for (const llvm::Value* address : written_by(*step.instruction)) {
      const Memories memories = points_to.memories_of(address, step);
      require(!memories.program || step.phase == Phase::iteration,
              "it may write to the program's memory outside the loop's body");
      require(!memories.thread || step.phase == Phase::thread, kCarried);
    }
  }
}

}  // namespace funnel::plugin
