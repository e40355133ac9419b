#include "environment.hpp"

#include <llvm/IR/ConstantFold.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "refusal.hpp"

namespace funnel::plugin {
namespace {

constexpr std::int64_t kSpmdMode = 2;
constexpr std::int64_t kDefaultMaxThreads = 128;

}  // namespace

Environment::Environment(llvm::Function& kernel)
    : kernel_{&kernel},
      variable_{
          kernel.getParent()->getNamedGlobal((kernel.getName() + "_kernel_environment").str())} {
  require(variable_ != nullptr && variable_->hasInitializer(), kNotCombined);
}

std::int64_t Environment::get(Setting setting) const {
  const llvm::Constant* configuration = variable_->getInitializer()->getAggregateElement(0U);
  return llvm::cast<llvm::ConstantInt>(
             configuration->getAggregateElement(static_cast<unsigned>(setting)))
      ->getSExtValue();
}

void Environment::set(Setting setting, std::int64_t value) {
  llvm::Constant* number =
      llvm::ConstantInt::getSigned(llvm::Type::getInt32Ty(kernel_->getContext()), value);
  variable_->setInitializer(llvm::ConstantFoldInsertValueInstruction(
      variable_->getInitializer(), number, {0, static_cast<unsigned>(setting)}));
  tie_to_kernel(*variable_);
}

bool Environment::is_spmd() const { return get(Setting::mode) == kSpmdMode; }

bool Environment::bounds_grid() const {
  return get(Setting::min_threads) != 1 || get(Setting::max_threads) != kDefaultMaxThreads ||
         get(Setting::min_teams) != 0 || get(Setting::max_teams) != 0;
}

// LLVM 22 has the launch bounds in an attribute, and LLVM 19 in the module's metadata.
void Environment::set_most_threads(unsigned threads) {
  set(Setting::max_threads, threads);
  for (const char* attribute : {"omp_target_thread_limit", "nvvm.maxntid"}) {
    if (kernel_->hasFnAttribute(attribute)) kernel_->addFnAttr(attribute, std::to_string(threads));
  }
  llvm::NamedMDNode* annotations = kernel_->getParent()->getNamedMetadata("nvvm.annotations");
  if (annotations == nullptr) return;
  for (llvm::MDNode* annotation : annotations->operands()) {
    if (annotation->getNumOperands() != 3 ||
        llvm::mdconst::dyn_extract_or_null<llvm::Function>(annotation->getOperand(0)) != kernel_ ||
        !annotation->getOperand(1).equalsStr("maxntidx")) {
      continue;
    }
    llvm::Constant* number =
        llvm::ConstantInt::get(llvm::Type::getInt32Ty(kernel_->getContext()), threads);
    annotation->replaceOperandWith(2, llvm::ConstantAsMetadata::get(number));
  }
}

// The mark has the kernel's own linkage and visibility, which keep it in the final cubin.
void Environment::add_mark(llvm::StringRef suffix, llvm::Constant& value) {
  auto* mark =
      new llvm::GlobalVariable{*kernel_->getParent(), value.getType(), /*isConstant=*/true,
                               kernel_->getLinkage(), &value,          kernel_->getName() + suffix};
  mark->setVisibility(kernel_->getVisibility());
  tie_to_kernel(*mark);
}

// Several translation units may define a kernel from an inline function or a template, and the
// plugin may have seen only some of them. Link-time optimisation keeps a member of a comdat only if
// it keeps this definition. Without it any one mark survives, which is right as long as the
// definitions obey C++'s one-definition rule.
void Environment::tie_to_kernel(llvm::GlobalVariable& variable) {
  if (!kernel_->hasComdat()) {
    kernel_->setComdat(kernel_->getParent()->getOrInsertComdat(kernel_->getName()));
  }
  variable.setComdat(kernel_->getComdat());
}

}  // namespace funnel::plugin
