// The one function through which the loader reaches the passes.
#pragma once

namespace llvm {
class PassBuilder;
}

extern "C" [[gnu::visibility("default")]] void funnel_register_passes(llvm::PassBuilder& builder);
