// Puts Funnel's passes into clang's pipeline.
#include <llvm/Passes/PassBuilder.h>

#include "../entry.hpp"
#include "any_grid.hpp"

namespace funnel::plugin {
namespace {

struct MarkKernels : llvm::PassInfoMixin<MarkKernels> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager&) {
    mark_kernels_for_any_grid(module);
    // The marks are variables that no code refers to.
    return llvm::PreservedAnalyses::all();
  }
};

}  // namespace
}  // namespace funnel::plugin

void funnel_register_passes(llvm::PassBuilder& builder) {
  // At the start of the pipeline, a kernel still has the form that clang gave it.
  builder.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel level) {
        if (level != llvm::OptimizationLevel::O0) passes.addPass(funnel::plugin::MarkKernels{});
      });
}
