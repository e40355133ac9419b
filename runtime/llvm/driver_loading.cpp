#include "llvm/driver_loading.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <atomic>
#include <cctype>

#include "llvm/offloading.hpp"
#include "llvm/stock.hpp"
#include "support/error.hpp"
#include "thread/state.hpp"

namespace funnel::llvm {
namespace {

constinit std::atomic<ShimLookup> shim = nullptr;
/// Its address is the handle of the library that the shim poses as.
constinit char shim_handle = 0;

std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// The loader searches on behalf of its caller, whom it knows by the return address. So these three
// pass other requests on by a jump.

void* open_for_llvm(const char* file, int flags) {
  if (this_thread.is_registering && file != nullptr) {
    const std::string_view name = file_name_of(file);
    if (name.starts_with("libcuda.so")) return &shim_handle;
    // A repair. Debian keeps this name off the loader's path, so OMPT tools would get no callbacks.
    const auto libomp = LoadedObject::at(stock.task);
    if (name == "libomp.so" && libomp && is_observed()) file = libomp->path();
  }
  [[clang::musttail]] return dlopen(file, flags);
}

void* find_for_llvm(void* library, const char* name) {
  if (library == &shim_handle) return reinterpret_cast<void*>(shim.load()(name));
  [[clang::musttail]] return dlsym(library, name);
}

int close_for_llvm(void* library) {
  if (library == &shim_handle) return 0;
  [[clang::musttail]] return dlclose(library);
}

Symbol stand_in_for_loader(std::string_view name) {
  if (name == "dlopen") return reinterpret_cast<Symbol>(open_for_llvm);
  if (name == "dlsym") return reinterpret_cast<Symbol>(find_for_llvm);
  if (name == "dlclose") return reinterpret_cast<Symbol>(close_for_llvm);
  return nullptr;
}

Symbol stand_in_for_driver(std::string_view name) {
  const bool is_drivers = name.size() > 2 && name.starts_with("cu") && std::isupper(name[2]) != 0;
  if (!is_drivers) return nullptr;
  if (const Symbol function = shim.load()(name)) return function;
  throw Error{fmt::format(
      "libomptarget calls {}, which Funnel does not know; use the libomptarget of an LLVM release",
      name)};
}

}  // namespace

void give_shim_to_libomptarget(ShimLookup lookup) {
  const auto libomptarget = LoadedObject::at(stock.kernel);
  if (shim.exchange(lookup) != nullptr || !libomptarget) return;
  libomptarget->redirect_imports(stand_in_for_driver);
  libomptarget->redirect_imports(stand_in_for_loader);
  // The program may have another LLVM of its own.
  LoadedObject::for_each([&](const LoadedObject& object) {
    const std::string_view name = file_name_of(object.file());
    const auto is_this = [name](std::string_view needed) { return file_name_of(needed) == name; };
    if (name.starts_with("libLLVM") && libomptarget->needs(is_this)) {
      object.redirect_imports(stand_in_for_loader);
    }
  });
}

}  // namespace funnel::llvm
