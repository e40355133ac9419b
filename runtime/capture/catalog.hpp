// The images, modules and kernels that libomptarget has loaded.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>

#include "abi/image.hpp"
#include "driver/table.hpp"
#include "schedule/kernel.hpp"

namespace funnel::capture {

struct KernelRecord {
  KernelRecord(std::string name, std::optional<abi::KernelEnvironment> found)
      : kernel{std::move(name)}, environment{found} {}

  schedule::Kernel kernel;
  /// Nothing for a bare kernel, and for one that was compiled at run time.
  std::optional<abi::KernelEnvironment> environment;
};

class Catalog {
 public:
  /// libomptarget is shown `shown`, where the driver must get `original`.
  void add_image(abi::Image shown, abi::Image original);

  /// Empty if libomptarget made the image itself.
  [[nodiscard]] abi::Image original_of(const std::byte* shown);

  void add_module(CUmodule module, abi::Image image);
  void add_function(CUmodule module, CUfunction function, std::string_view name);

  /// The record lives as long as the catalog.
  [[nodiscard]] KernelRecord& record_of(CUfunction function);

 private:
  std::mutex mutex_;
  std::map<const std::byte*, abi::Image> originals_;
  std::map<CUmodule, abi::Image> modules_;
  std::map<CUfunction, KernelRecord*> functions_;
  std::deque<KernelRecord> records_;
};

}  // namespace funnel::capture
