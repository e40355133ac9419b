#include "device_code.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>

namespace funnel::plugin {
namespace {

alignas(4) constexpr unsigned char kBitcode[]{
#include "device_code.inc"
};

}  // namespace

llvm::Function& device_function(llvm::Module& module, llvm::StringRef name) {
  if (llvm::Function* linked = module.getFunction(name)) return *linked;
  const llvm::StringRef bytes{reinterpret_cast<const char*>(kBitcode), sizeof kBitcode};
  auto code = llvm::cantFail(llvm::parseBitcodeFile({bytes, "funnel"}, module.getContext()));
  // The code takes on the module's settings.
  while (!code->named_metadata_empty()) code->eraseNamedMetadata(&*code->named_metadata_begin());
  if (llvm::GlobalVariable* kept = code->getNamedGlobal("llvm.compiler.used"))
    kept->eraseFromParent();
  code->setTargetTriple(module.getTargetTriple());
  code->setDataLayout(module.getDataLayout());
  module.getOrInsertFunction(name, code->getFunction(name)->getFunctionType());
  llvm::Linker::linkModules(module, std::move(code), llvm::Linker::LinkOnlyNeeded);
  llvm::Function& linked = *module.getFunction(name);
  linked.setComdat(nullptr);
  linked.setLinkage(llvm::GlobalValue::InternalLinkage);
  for (const char* attribute : {"target-cpu", "target-features"}) linked.removeFnAttr(attribute);
  return linked;
}

}  // namespace funnel::plugin
