// The twins that the process has registered. They outlive every start() and stop().
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

#include "driver/emulator/handles.hpp"
#include "driver/emulator/twin/library.hpp"
#include "driver/emulator/work.hpp"

namespace funnel::emulator {

class Registry {
 public:
  void add_image(const std::byte* cubin, unsigned sm, TwinImage image);
  [[nodiscard]] CUfunction add_function(Function function);

  /// These return null for what has not been registered.
  [[nodiscard]] std::shared_ptr<const TwinImage> find_image(const std::byte* cubin);
  [[nodiscard]] std::shared_ptr<const Function> find_function(CUfunction handle);

  /// That of the latest image: 90 for 9.0.
  [[nodiscard]] unsigned compute_capability();

 private:
  friend Registry& registry();

  std::mutex mutex_;
  std::map<const std::byte*, std::shared_ptr<const TwinImage>> images_;
  HandleTable<CUfunction, std::shared_ptr<const Function>> functions_;
  unsigned compute_capability_ = 90;
};

[[nodiscard]] Registry& registry();

}  // namespace funnel::emulator
