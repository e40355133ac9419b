// What a device can be asked to do.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "driver/emulator/emulator.hpp"

namespace funnel::emulator {

struct Launch {
  Geometry geometry;
  std::size_t shared_bytes;
  std::vector<std::byte> parameters;
};

/// What a CUfunction names.
struct Function {
  /// The device that holds its module. A handwritten twin has none and runs on any.
  std::optional<CUdevice> device;
  std::function<void(const Launch&)> run;
};

struct Kernel {
  std::shared_ptr<const Function> function;
  Launch launch;
  void operator()() const { function->run(launch); }
};

/// A copy that touches both ends only when it runs.
struct Copy {
  std::byte* destination;
  std::span<const std::byte> source;
  void operator()() const { std::memmove(destination, source.data(), source.size()); }
};

/// A copy from pageable memory, whose source was read at the call.
struct StagedCopy {
  std::byte* destination;
  std::vector<std::byte> source;
  void operator()() const { std::memcpy(destination, source.data(), source.size()); }
};

using Work = std::variant<Kernel, Copy, StagedCopy>;

/// Work never changes, so a graph and its launches in flight share it.
using SharedWork = std::shared_ptr<const Work>;

}  // namespace funnel::emulator
