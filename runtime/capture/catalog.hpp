// The images, modules and kernels that have been loaded.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "driver/context.hpp"
#include "llvm/kernel.hpp"
#include "schedule/grid_tuner.hpp"
#include "schedule/kernel.hpp"
#include "support/locks.hpp"

namespace funnel::capture {

/// The kernel of a target region.
struct KernelRecord {
  KernelRecord(std::string_view name, const llvm::Cubin& cubin)
      : kernel{std::string{name},
               cubin.can_print(name) ? schedule::Kernel::Output::prints
                                     : schedule::Kernel::Output::none,
               llvm::awaits_predecessor(cubin, name)},
        environment{llvm::kernel_environment(cubin, name)},
        takes_any_grid{llvm::takes_any_grid(cubin, name)},
        own_grid{llvm::own_grid(cubin, name)},
        can_call_host{cubin.can_call_host(name)} {}

  /// The grid that takes the place of libomptarget's, in every mode.
  [[nodiscard]] std::optional<driver::Geometry> fixed_grid(const llvm::GridRequest& request) const;

  schedule::Kernel kernel;
  std::optional<llvm::KernelEnvironment> environment;
  bool takes_any_grid;
  std::optional<llvm::OwnGrid> own_grid;
  bool can_call_host;
  /// The first plan for such a kernel makes it, under the capture lock.
  std::unique_ptr<schedule::GridTuner> tuner;
};

/// A handwritten kernel on one device.
struct LoadedKernel {
  explicit LoadedKernel(std::string name) : kernel{std::move(name)} {}

  schedule::Kernel kernel;
  CUfunction function = nullptr;
  std::uint32_t most_threads = 0;
  std::uint32_t most_shared_bytes = 0;
};

class Catalog {
 public:
  /// libomptarget is shown `shown`, where the driver must get `original`.
  void add_image(llvm::Image shown, llvm::Image original);

  /// `shown` may be a copy. Empty if libomptarget made the image itself.
  [[nodiscard]] llvm::Image original_of(const std::byte* shown);

  /// The result lives until the module's handle is used again.
  const llvm::Cubin& add_module(CUmodule module, llvm::Image image);
  KernelRecord& add_function(CUmodule module, CUfunction function, std::string_view name);

  /// The record lives as long as the catalog.
  [[nodiscard]] KernelRecord& record_of(CUfunction function);

  /// Small, and the kernel's alone even if another library is loaded where its own was.
  [[nodiscard]] static std::uint32_t number_of(const KernelCode& code);
  /// The result lives as long as the catalog. `reuses_handle` is set if an earlier kernel, which
  /// has been unloaded, had the same function.
  [[nodiscard]] LoadedKernel& load(const KernelCode& code, const driver::Context& context,
                                   bool& reuses_handle);

 private:
  Mutex mutex_;
  std::map<llvm::Identity, llvm::Image> originals_;
  std::map<CUmodule, llvm::Cubin> modules_;
  std::map<CUfunction, KernelRecord*> functions_;
  std::deque<KernelRecord> records_;
  std::map<std::pair<std::uint32_t, CUdevice>, LoadedKernel> handwritten_;
};

}  // namespace funnel::capture
