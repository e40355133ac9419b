#include "driver/emulator/twin/registry.hpp"

#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "driver/emulator/emulator.hpp"
#include "driver/emulator/handles.hpp"
#include "llvm/kernel_info.hpp"

namespace funnel::emulator {
namespace {

std::atomic<unsigned> latest_capability = 90;

struct Registry {
  std::mutex mutex;
  std::map<const std::byte*, std::shared_ptr<const TwinImage>> images;
  HandleTable<CUfunction, std::shared_ptr<const Function>> functions;
};

Registry& registry() {
  static Registry* const instance = [] {
    const auto unlock = [] { registry().mutex.unlock(); };
    pthread_atfork([] { registry().mutex.lock(); }, unlock, unlock);
    return new Registry;
  }();
  return *instance;
}

CUfunction add_function(std::string_view name, bool has_twin, Function function) {
  if (!has_twin) {
    throw std::invalid_argument{"the kernel '" + std::string{name} +
                                "' has no CPU twin, so it cannot run on the emulator; name one in "
                                "funnel::kernel<on_gpu, on_cpu>, or run on a GPU"};
  }
  const std::scoped_lock lock{registry().mutex};
  return registry().functions.add(std::make_shared<const Function>(std::move(function)));
}

}  // namespace

std::shared_ptr<const TwinImage> registered_image(const std::byte* cubin) {
  const std::scoped_lock lock{registry().mutex};
  const auto found = registry().images.find(cubin);
  return found == registry().images.end() ? nullptr : found->second;
}

std::shared_ptr<const Function> registered_function(CUfunction handle) {
  const std::scoped_lock lock{registry().mutex};
  const auto* const found = registry().functions.find(handle);
  return found == nullptr ? nullptr : *found;
}

unsigned compute_capability() { return latest_capability; }

void register_twin_image(std::span<const std::byte> cubin, unsigned sm,
                         std::span<const std::byte> twin) {
  if (!llvm::has_all_regions(twin, cubin)) {
    throw std::invalid_argument{
        "the emulator's image in this program or library lacks some of its kernels; compile all of "
        "its files without -fno-funnel-emulator, or run it on a GPU"};
  }
  TwinImage image{{twin.begin(), twin.end()}, read_cubin(cubin)};
  const std::scoped_lock lock{registry().mutex};
  registry().images[cubin.data()] = std::make_shared<const TwinImage>(std::move(image));
  latest_capability = sm;
}

CUfunction register_twin(const KernelCode& code) {
  const auto twin = code.twin;
  const auto run = [twin](const Launch& launch) { twin(launch.grid, launch.parameters); };
  return add_function(code.name, twin != nullptr, {std::nullopt, run, {}, kMaxLiftedSharedBytes});
}

CUfunction register_twin(std::string_view name, Twin twin, Resources resources) {
  const auto run = [twin](const Launch& launch) { twin(launch.geometry, launch.parameters); };
  return add_function(name, twin != nullptr, {std::nullopt, run, resources});
}

}  // namespace funnel::emulator
