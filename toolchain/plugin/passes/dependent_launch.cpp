#include "dependent_launch.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

#include <algorithm>

namespace funnel::plugin {
namespace {

constexpr unsigned kFirstArchitectureWithWait = 90;

}  // namespace

// The back end takes what a `noalias` parameter points to, and what an invariant load reads, to be
// constant while the kernel runs. The first parameter is libomptarget's own.
bool can_await_predecessor(const llvm::Function& kernel, const Reach& reach) {
  llvm::StringRef gpu = kernel.getFnAttribute("target-cpu").getValueAsString();
  unsigned architecture = 0;
  const auto is_unaliased = [](const llvm::Argument& parameter) {
    return parameter.getArgNo() != 0 && parameter.hasNoAliasAttr();
  };
  const auto is_invariant = [](const Step& step) {
    return step.instruction->hasMetadata(llvm::LLVMContext::MD_invariant_load);
  };
  return gpu.consume_front("sm_") && !gpu.consumeInteger(10, architecture) &&
         architecture >= kFirstArchitectureWithWait &&
         std::ranges::none_of(kernel.args(), is_unaliased) &&
         std::ranges::none_of(reach, is_invariant);
}

void await_predecessor(llvm::Function& kernel) {
  llvm::IRBuilder builder{&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()};
  llvm::CallInst* wait = builder.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(builder.getVoidTy(), /*isVarArg=*/false),
                           "{ .reg .b32 bytes; .reg .pred asked; "
                           "mov.u32 bytes, %dynamic_smem_size; setp.ne.u32 asked, bytes, 0; "
                           "@asked griddepcontrol.wait; }",
                           "~{memory}", /*hasSideEffects=*/true));
  wait->setDoesNotThrow();
  wait->addFnAttr(llvm::Attribute::NoCallback);
}

}  // namespace funnel::plugin
