// Finds the calls of the OpenMP runtime that clang puts in a kernel.
#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <cstdint>
#include <vector>

namespace funnel::plugin {

[[nodiscard]] inline bool is_integer(const llvm::Value* value, std::int64_t expected) {
  const auto* constant = llvm::dyn_cast_or_null<llvm::ConstantInt>(value);
  return constant != nullptr && constant->getSExtValue() == expected;
}

[[nodiscard]] inline bool is_call_to(const llvm::Value& value, llvm::StringRef prefix) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
  return callee != nullptr && callee->getName().starts_with(prefix);
}

/// The calls in `function` to the functions whose names start with `prefix`.
[[nodiscard]] inline std::vector<llvm::CallInst*> calls_in(llvm::Function& function,
                                                           llvm::StringRef prefix) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (is_call_to(instruction, prefix)) calls.push_back(llvm::cast<llvm::CallInst>(&instruction));
  }
  return calls;
}

/// The values that are stored in the array just before the call that takes it, in their order.
[[nodiscard]] inline std::vector<llvm::Value*> elements_of(llvm::CallInst& call, unsigned array) {
  std::vector<llvm::Value*> elements;
  for (llvm::Instruction& instruction : *call.getParent()) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    if (store != nullptr &&
        store->getPointerOperand()->stripInBoundsConstantOffsets() == call.getArgOperand(array)) {
      elements.push_back(store->getValueOperand());
    }
  }
  return elements;
}

}  // namespace funnel::plugin
