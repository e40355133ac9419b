// The entry points by which device code, and the CUDA driver, reach libomptarget.
#include "hooks/loading.hpp"

#include <atomic>
#include <string>
#include <string_view>

#include "capture/record/shim.hpp"
#include "hooks/hook.hpp"
#include "llvm/driver_loading.hpp"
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
  enter([binary] { process::register_binary(*binary); });
}

FUNNEL_HOOK void __tgt_unregister_lib(llvm::Binary* binary) {
  enter([binary] { process::unregister_binary(*binary); });
}

FUNNEL_HOOK llvm::DynamicLibrary open_library(const char* name,
                                              std::string* error) __asm__(FUNNEL_OPEN_LIBRARY);
FUNNEL_HOOK Symbol find_symbol(llvm::DynamicLibrary* library,
                               const char* name) __asm__(FUNNEL_FIND_SYMBOL);

llvm::DynamicLibrary open_library(const char* name, std::string* error) {
  return enter([&] { return llvm::open_library(name, error); });
}

Symbol find_symbol(llvm::DynamicLibrary* library, const char* name) {
  return enter([&] { return llvm::find_symbol(library, name, capture::shim_function); });
}

}  // namespace funnel
