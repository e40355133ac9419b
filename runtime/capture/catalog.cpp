#include "capture/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "capture/platform.hpp"

namespace funnel::capture {
namespace {

CUfunction locate(const KernelCode& code, const driver::Context& context) {
  if (context.is_emulated()) return context.twin_of(code);
  const auto [function, error] = code.locate();
  if (function != nullptr) return function;
  throw Error{
      fmt::format("cannot load the kernel '{}' on device {}: {}; compile its .cu file for this "
                  "GPU's architecture, with a toolkit that the driver supports",
                  code.name, context.device(), error)};
}

}  // namespace

std::optional<driver::Geometry> KernelRecord::fixed_grid(const llvm::GridRequest& request) const {
  if (!own_grid || !request.is_open()) return std::nullopt;
  static const bool has_default_settings = llvm::GridRule::applies();
  if (!has_default_settings || Platform::names_grids) return std::nullopt;
  return (*own_grid)(request.trip_count);
}

void Catalog::add_image(llvm::Image shown, llvm::Image original) {
  const std::lock_guard guard{mutex_};
  originals_[llvm::identity_of(shown.data())] = original;
}

llvm::Image Catalog::original_of(const std::byte* shown) {
  const std::lock_guard guard{mutex_};
  const auto found = originals_.find(llvm::identity_of(shown));
  return found != originals_.end() ? found->second : llvm::Image{};
}

const llvm::Cubin& Catalog::add_module(CUmodule module, llvm::Image image) {
  const std::lock_guard guard{mutex_};
  return modules_.insert_or_assign(module, llvm::Cubin{image}).first->second;
}

KernelRecord& Catalog::add_function(CUmodule module, CUfunction function, std::string_view name) {
  const std::lock_guard guard{mutex_};
  return *(functions_[function] = &records_.emplace_back(name, modules_.at(module)));
}

KernelRecord& Catalog::record_of(CUfunction function) {
  const std::lock_guard guard{mutex_};
  return *functions_.at(function);
}

std::uint32_t Catalog::number_of(const KernelCode& code) {
  static constinit std::atomic<std::uint32_t> last = 0;
  if (std::uint32_t none = 0; code.number == none)
    code.number.compare_exchange_strong(none, ++last);
  return code.number;
}

LoadedKernel& Catalog::load(const KernelCode& code, const driver::Context& context,
                            bool& reuses_handle) {
  const std::pair key{number_of(code), context.device()};
  std::unique_lock guard{mutex_};
  if (const auto found = handwritten_.find(key); found != handwritten_.end()) return found->second;
  // Loading may wait for the device.
  guard.unlock();
  const driver::Context::Current current{context};
  CUfunction function = locate(code, context);
  const std::uint32_t most_threads = context.most_threads(function);
  const std::uint32_t most_shared_bytes = context.most_shared_bytes(function);
  guard.lock();

  const auto [entry, is_new] = handwritten_.try_emplace(key, code.name);
  LoadedKernel& loaded = entry->second;
  if (!is_new) return loaded;
  reuses_handle = std::ranges::any_of(
      handwritten_, [function](const auto& other) { return other.second.function == function; });
  loaded.function = function;
  loaded.most_threads = most_threads;
  loaded.most_shared_bytes = most_shared_bytes;
  return loaded;
}

}  // namespace funnel::capture
