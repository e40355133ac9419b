// The entry points by which device code, and the CUDA driver, reach libomptarget.
#include <string>
#include <string_view>

#include "capture/shim.hpp"
#include "hooks/export.hpp"
#include "process/binaries.hpp"
#include "process/process.hpp"
#include "support/error.hpp"

namespace funnel {
namespace {

/// Its address is the handle of the library that the shim poses as.
constexpr char kShim = 0;

}  // namespace

FUNNEL_HOOK void __tgt_register_lib(abi::Binary* binary) {
  process::initialise();
  guarded([binary] { process::register_binary(*binary); });
}

FUNNEL_HOOK void __tgt_unregister_lib(abi::Binary* binary) {
  guarded([binary] { process::unregister_binary(*binary); });
}

// libomptarget finds the driver through these two functions of libLLVM. Standing in for them gives
// the shim to libomptarget alone, whoever else opens libcuda.so, and in whatever order.
FUNNEL_HOOK abi::DynamicLibrary open_library(const char* name,
                                             std::string* error) __asm__(FUNNEL_OPEN_LIBRARY);
FUNNEL_HOOK abi::Symbol find_symbol(abi::DynamicLibrary* library,
                                    const char* name) __asm__(FUNNEL_FIND_SYMBOL);

abi::DynamicLibrary open_library(const char* name, std::string* error) {
  if (process::offers_shim() && name != nullptr &&
      std::string_view{name}.find("libcuda.so") != std::string_view::npos) {
    return {&kShim};
  }
  // Debian keeps this name off the loader's path, so OMPT tools would get no target callbacks.
  if (process::offers_shim() && name != nullptr && std::string_view{name} == "libomp.so" &&
      abi::libomptarget_is_observed()) {
    name = "libomp.so.5";
  }
  return process::next().open_library(name, error);
}

abi::Symbol find_symbol(abi::DynamicLibrary* library, const char* name) {
  if (library->handle == &kShim) return guarded([name] { return capture::shim_function(name); });
  return process::next().find_symbol(library, name);
}

}  // namespace funnel
