#include "division.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "device_code.hpp"

namespace funnel::plugin {
namespace {

/// The program's own code reads the indices from their variables, so this finds only clang's.
bool comes_from_counter(const llvm::Value* value, const llvm::Value* counter) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(value))
    return load->getPointerOperand() == counter;
  const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(value);
  return operation != nullptr && (comes_from_counter(operation->getOperand(0), counter) ||
                                  comes_from_counter(operation->getOperand(1), counter));
}

}  // namespace

void narrow_divisions(const CombinedLoop& loop) {
  std::vector<llvm::Instruction*> divisions;
  for (llvm::Instruction& instruction : llvm::instructions(*loop.parallel)) {
    const unsigned opcode = instruction.getOpcode();
    if ((opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::UDiv) &&
        instruction.getType()->isIntegerTy(64) &&
        !llvm::isa<llvm::Constant>(instruction.getOperand(1)) &&
        comes_from_counter(instruction.getOperand(0), loop.counter)) {
      divisions.push_back(&instruction);
    }
  }
  // Both operands count iterations, so neither is negative.
  for (llvm::Instruction* division : divisions) {
    llvm::Function& divide = device_function(*loop.parallel->getParent(), "funnel_divide");
    division->replaceAllUsesWith(llvm::IRBuilder{division}.CreateCall(
        &divide, {division->getOperand(0), division->getOperand(1)}));
    division->eraseFromParent();
  }
}

}  // namespace funnel::plugin
