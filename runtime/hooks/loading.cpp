// The entry points by which device code reaches libomptarget.
#include "hooks/loading.hpp"

#include <atomic>

#include "hooks/hook.hpp"
#include "llvm/offloading.hpp"
#include "process/binaries.hpp"

namespace funnel {
namespace {

constinit std::atomic<bool> has_registered = false;

}  // namespace

void require_device_code() {
  if (has_registered || llvm::is_offloading_disabled()) return;
  throw Error{
      "the program has target constructs, but was linked without their device code; link it with "
      "funnel-cc or funnel-c++, or with clang and the offload flags of funnel.pc"};
}

FUNNEL_HOOK void __tgt_register_lib(llvm::Binary* binary) {
  has_registered = true;
  enter([binary] {
    llvm::require_matching_llvm(*binary);
    process::register_binary(*binary);
  });
}

FUNNEL_HOOK void __tgt_unregister_lib(llvm::Binary* binary) {
  enter([binary] { process::unregister_binary(*binary); });
}

}  // namespace funnel
