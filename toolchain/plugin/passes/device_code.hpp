// The functions of the folder `device`, which the plugin carries as bitcode.
#pragma once

#include <llvm/IR/Module.h>

namespace funnel::plugin {

/// Links the function into the module, unless it is there already.
[[nodiscard]] llvm::Function& device_function(llvm::Module& module, llvm::StringRef name);

}  // namespace funnel::plugin
