// Puts Funnel's pass into clang's pipeline.
#include <llvm/Passes/PassBuilder.h>

#include "../entry.hpp"
#include "kernels.hpp"

namespace funnel::plugin {
namespace {

struct TreatKernels : llvm::PassInfoMixin<TreatKernels> {
  explicit TreatKernels(llvm::OptimizationLevel level)
      : reshape{level.getSpeedupLevel() >= 2 ? Reshape::yes : Reshape::no} {}

  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager&) const {
    treat_kernels(module, reshape);
    return llvm::PreservedAnalyses::none();
  }

  Reshape reshape;
};

}  // namespace
}  // namespace funnel::plugin

void funnel_register_passes(llvm::PassBuilder& builder) {
  // At the start of the pipeline, a kernel still has the form that clang gave it.
  builder.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel level) {
        if (level != llvm::OptimizationLevel::O0)
          passes.addPass(funnel::plugin::TreatKernels{level});
      });
}
