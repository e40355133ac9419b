#include "capture/catalog.hpp"

namespace funnel::capture {

void Catalog::add_image(abi::Image shown, abi::Image original) {
  const std::lock_guard guard{mutex_};
  originals_[shown.data()] = original;
}

abi::Image Catalog::original_of(const std::byte* shown) {
  const std::lock_guard guard{mutex_};
  const auto found = originals_.find(shown);
  return found != originals_.end() ? found->second : abi::Image{};
}

void Catalog::add_module(CUmodule module, abi::Image image) {
  const std::lock_guard guard{mutex_};
  modules_[module] = image;
}

void Catalog::add_function(CUmodule module, CUfunction function, std::string_view name) {
  const std::lock_guard guard{mutex_};
  functions_[function] =
      &records_.emplace_back(std::string{name}, abi::kernel_environment(modules_[module], name));
}

KernelRecord& Catalog::record_of(CUfunction function) {
  const std::lock_guard guard{mutex_};
  return *functions_.at(function);
}

}  // namespace funnel::capture
