#include "carried.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>

#include "refusal.hpp"
#include "writes.hpp"

namespace funnel::plugin {
namespace {

using Variables = llvm::SmallPtrSet<const llvm::Value*, 16>;

/// Whether the body uses the variable only by whole loads and stores of one type.
bool is_plain_scalar(const llvm::Value& variable, const Blocks& body) {
  const llvm::Type* type = nullptr;
  return llvm::all_of(variable.uses(), [&](const llvm::Use& use) {
    const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
    if (user->isLifetimeStartOrEnd()) return true;
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    if (store != nullptr ? store->getValueOperand() == &variable
                         : !llvm::isa<llvm::LoadInst>(user)) {
      return false;
    }
    if (!body.contains(user->getParent())) return true;
    const llvm::Type* accessed = (store != nullptr ? store->getValueOperand() : user)->getType();
    if (type == nullptr) type = accessed;
    return type == accessed;
  });
}

/// Whether an iteration may read the variable before it has written it.
bool may_read_first(const llvm::Value& variable, const CombinedLoop& loop) {
  if (!is_plain_scalar(variable, loop.body)) return true;
  Blocks seen;
  std::vector<const llvm::BasicBlock*> pending{llvm::succ_begin(loop.share->getParent()),
                                               llvm::succ_end(loop.share->getParent())};
  while (!pending.empty()) {
    const llvm::BasicBlock* block = pending.back();
    pending.pop_back();
    if (!loop.body.contains(block) || !seen.insert(block).second) continue;
    const auto access = llvm::find_if(*block, [&](const llvm::Instruction& instruction) {
      return llvm::getLoadStorePointerOperand(&instruction) == &variable;
    });
    if (access == block->end()) {
      pending.insert(pending.end(), llvm::succ_begin(block), llvm::succ_end(block));
    } else if (llvm::isa<llvm::LoadInst>(*access)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void check_nothing_is_carried(const CombinedLoop& loop, const Reach& reach,
                              const PointsTo& points_to) {
  Blocks before_loop;
  for (const llvm::BasicBlock* block : llvm::inverse_depth_first(loop.share->getParent())) {
    before_loop.insert(block);
  }
  Variables initialised;
  Variables changed;
  for (const Step& step : reach) {
    const llvm::Instruction& instruction = *step.instruction;
    const bool is_after_loop = step.phase == Phase::chunk &&
                               instruction.getFunction() == loop.parallel &&
                               !before_loop.contains(instruction.getParent());
    if (step.phase == Phase::thread || is_after_loop) continue;
    for (const llvm::Value* address : written_by(instruction)) {
      const auto variables = points_to.memories_of(address, step).of_chunk;
      (step.phase == Phase::chunk ? initialised : changed)
          .insert(variables.begin(), variables.end());
    }
  }
  for (const llvm::Value* variable : changed) {
    require(loop.accumulators.contains(variable) || !initialised.contains(variable) ||
                !may_read_first(*variable, loop),
            kCarried);
  }
}

}  // namespace funnel::plugin
