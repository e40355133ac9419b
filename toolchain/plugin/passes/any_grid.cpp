#include "any_grid.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

#include "carried.hpp"
#include "combined_loop.hpp"
#include "operations.hpp"
#include "reach.hpp"
#include "refusal.hpp"
#include "writes.hpp"

namespace funnel::plugin {
namespace {

constexpr const char* kRemarkGroup = "funnel";

void check_kernel(const llvm::Function& kernel) {
  const CombinedLoop loop = read_combined_loop(kernel);
  const Reach reach = reach_of(loop);
  check_operations(reach);
  const PointsTo points_to{loop, reach};
  check_writes(reach, points_to);
  check_nothing_is_carried(loop, reach, points_to);
}

/// The mark has the kernel's own linkage and visibility, which keep it in the final cubin.
///
/// Several translation units may define a kernel from an inline function or a template, and only
/// some of them may mark it. The mark therefore shares a comdat with the kernel, so that link-time
/// optimisation keeps it only if it keeps this definition. Without link-time optimisation any one
/// mark survives, which is right as long as the definitions obey C++'s one-definition rule.
void add_mark(llvm::Function& kernel, const std::string& name) {
  llvm::Module& module = *kernel.getParent();
  llvm::IntegerType* byte = llvm::Type::getInt8Ty(module.getContext());
  auto* mark = new llvm::GlobalVariable{
      module, byte, /*isConstant=*/true, kernel.getLinkage(), llvm::ConstantInt::get(byte, 1),
      name};
  mark->setVisibility(kernel.getVisibility());
  if (!kernel.hasComdat()) kernel.setComdat(module.getOrInsertComdat(kernel.getName()));
  mark->setComdat(kernel.getComdat());
}

}  // namespace

void mark_kernels_for_any_grid(llvm::Module& module) {
  if (!llvm::Triple{module.getTargetTriple()}.isNVPTX()) return;
  for (llvm::Function& kernel : module) {
    if (kernel.isDeclaration() || !kernel.hasFnAttribute("kernel")) continue;
    const std::string name = (kernel.getName() + "_any_grid").str();
    // A wrapper and a build system may each have loaded the plugin.
    if (module.getNamedValue(name) != nullptr) continue;
    try {
      check_kernel(kernel);
    } catch (const Refusal& refusal) {
      module.getContext().diagnose(llvm::OptimizationRemarkMissed{kRemarkGroup, "Grid", &kernel}
                                   << kernel.getName() << " keeps LLVM's grid, since "
                                   << refusal.reason);
      continue;
    }
    add_mark(kernel, name);
    module.getContext().diagnose(llvm::OptimizationRemark{kRemarkGroup, "Grid", &kernel}
                                 << kernel.getName() << " may run on any grid");
  }
}

}  // namespace funnel::plugin
