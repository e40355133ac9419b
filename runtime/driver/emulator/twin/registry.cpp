#include "driver/emulator/twin/registry.hpp"

#include <pthread.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "driver/emulator/emulator.hpp"
#include "llvm/kernel_info.hpp"

namespace funnel::emulator {
namespace {

void require_twin(std::string_view name, bool has_twin) {
  if (has_twin) return;
  throw std::invalid_argument{"the kernel '" + std::string{name} +
                              "' has no CPU twin, so it cannot run on the emulator; name one in "
                              "funnel::kernel<on_gpu, on_cpu>, or run on a GPU"};
}

}  // namespace

Registry& registry() {
  static Registry* const instance = [] {
    const auto unlock = [] { registry().mutex_.unlock(); };
    pthread_atfork([] { registry().mutex_.lock(); }, unlock, unlock);
    return new Registry;
  }();
  return *instance;
}

void Registry::add_image(const std::byte* cubin, unsigned sm, TwinImage image) {
  const std::scoped_lock lock{mutex_};
  images_[cubin] = std::make_shared<const TwinImage>(std::move(image));
  compute_capability_ = sm;
}

CUfunction Registry::add_function(Function function) {
  const std::scoped_lock lock{mutex_};
  return functions_.add(std::make_shared<const Function>(std::move(function)));
}

std::shared_ptr<const TwinImage> Registry::find_image(const std::byte* cubin) {
  const std::scoped_lock lock{mutex_};
  const auto found = images_.find(cubin);
  return found == images_.end() ? nullptr : found->second;
}

std::shared_ptr<const Function> Registry::find_function(CUfunction handle) {
  const std::scoped_lock lock{mutex_};
  const auto* const found = functions_.find(handle);
  return found == nullptr ? nullptr : *found;
}

unsigned Registry::compute_capability() {
  const std::scoped_lock lock{mutex_};
  return compute_capability_;
}

void register_twin_image(std::span<const std::byte> cubin, unsigned sm,
                         std::span<const std::byte> twin) {
  if (!llvm::has_all_regions(twin, cubin)) {
    throw std::invalid_argument{
        "the emulator's image in this program or library lacks some of its kernels; compile all of "
        "its files without -fno-funnel-emulator, or run it on a GPU"};
  }
  registry().add_image(cubin.data(), sm, {{twin.begin(), twin.end()}, read_cubin(cubin)});
}

CUfunction register_twin(const KernelCode& code) {
  require_twin(code.name, code.twin != nullptr);
  const auto run = [twin = code.twin](const Launch& launch) {
    twin(launch.grid, launch.parameters);
  };
  return registry().add_function({std::nullopt, run, {}, kMaxLiftedSharedBytes});
}

CUfunction register_twin(std::string_view name, Twin twin, Resources resources) {
  require_twin(name, twin != nullptr);
  return registry().add_function(
      {std::nullopt, [twin](const Launch& launch) { twin(launch.geometry, launch.parameters); },
       resources});
}

}  // namespace funnel::emulator
