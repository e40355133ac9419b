#include <string_view>

#include "llvm/binary.hpp"
#include "llvm/driver_loading.hpp"
#include "llvm/offloading.hpp"
#include "llvm/stock.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "thread/state.hpp"

namespace funnel::llvm {
namespace {

/// Its address is the handle of the library that the shim poses as.
constexpr char kShimHandle = 0;

const char* getenv_for_libomptarget(const char* name) {
  const bool is_pool_limit = std::string_view{name} == "LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD";
  return is_pool_limit ? "0" : environment_variable(name);
}

/// Setting the variable itself would race with other threads' getenv, and reach child processes.
void turn_off_libomptargets_pool() {
  const auto libomptarget = LoadedObject::at(stock.kernel);
  if (!libomptarget ||
      !libomptarget->redirect_import("getenv", reinterpret_cast<Symbol>(getenv_for_libomptarget))) {
    throw Error{
        "cannot turn off libomptarget's memory pool, because it does not import getenv; use an "
        "LLVM whose libomptarget is linked with the shared C library"};
  }
}

}  // namespace

// The entries are copied as a repair. libomptarget 19 knows a binary by the address of its entries,
// and loses the kernels of one that is loaded where an unloaded one was.
Registration::Registration(const Binary& binary, std::span<const Image> images)
    : entries_{binary.entries_begin, binary.entries_end} {
  const OffloadEntry* const entries_end = entries_.data() + entries_.size();
  for (Image image : images) {
    if (kind_of(image) == ImageKind::cubin) {
      image = copies_.emplace_back(with_readable_header(image));
    }
    images_.push_back({image.data(), image.data() + image.size(), entries_.data(), entries_end});
  }
  binary_ = {static_cast<std::int32_t>(images_.size()), images_.data(), entries_.data(),
             entries_end};
}

Image Registration::shown(std::size_t index) const {
  return {images_[index].begin, images_[index].end};
}

void Registration::add() {
  turn_off_libomptargets_pool();
  this_thread.is_registering = true;
  stock.register_binary(&binary_);
  this_thread.is_registering = false;
}

void Registration::remove() { stock.unregister_binary(&binary_); }

DynamicLibrary open_library(const char* name, std::string* error) {
  if (!this_thread.is_registering || name == nullptr) return stock.open_library(name, error);
  if (std::string_view{name}.find("libcuda.so") != std::string_view::npos) return {&kShimHandle};
  // A repair. Debian keeps this name off the loader's path, so OMPT tools would get no callbacks.
  if (std::string_view{name} == "libomp.so" && is_observed()) name = "libomp.so.5";
  return stock.open_library(name, error);
}

Symbol find_symbol(DynamicLibrary* library, const char* name, ShimLookup shim) {
  return library->handle == &kShimHandle ? shim(name) : stock.find_symbol(library, name);
}

}  // namespace funnel::llvm
