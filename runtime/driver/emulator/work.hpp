// What a device can be asked to do.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "driver/activity.hpp"
#include "driver/emulator/calls/limits.hpp"
#include "driver/emulator/constant_memory.hpp"
#include "driver/emulator/emulator.hpp"
#include "driver/emulator/output.hpp"

namespace funnel::emulator {

/// What work uses of the device on which it runs.
struct Site {
  Output* output = nullptr;
  ConstantMemory* constants = nullptr;
};

struct Launch {
  Geometry geometry;
  Grid grid;
  std::vector<std::byte> parameters;
};

/// What a CUfunction names.
struct Function {
  /// The device that holds its module. A handwritten twin has none and runs on any.
  std::optional<CUdevice> device;
  std::function<void(const Launch&)> run;
  Resources resources;
  unsigned most_shared_bytes = kMaxSharedBytes;
};

struct Kernel {
  std::shared_ptr<const Function> function;
  Launch launch;
  void operator()(Site site) const {
    output_of_this_thread = site.output;
    function->run(launch);
    site.constants->check();
  }
};

struct Copy {
  std::byte* destination;
  std::span<const std::byte> source;
  driver::Activity::Kind kind = driver::Activity::Kind::copy_on_device;
  /// Pageable memory is read at the call. This then has the bytes that `source` names.
  std::shared_ptr<const std::vector<std::byte>> staged{};
  void operator()(Site site) const { site.constants->copy(destination, source); }
};

struct HostCall {
  CUhostFn function;
  void* argument;
  void operator()(Site site) const {
    site.output->flush();
    function(argument);
  }
};

/// Ends when a counter in host memory has come to a value.
struct Await {
  const std::atomic<std::uint32_t>* counter;
  std::uint32_t value;
  [[nodiscard]] bool is_over() const { return static_cast<std::int32_t>(*counter - value) >= 0; }
  void operator()(Site /*site*/) const {}
};

using Work = std::variant<Kernel, Copy, HostCall, Await>;

/// Work never changes, so a graph and its launches in flight share it.
using SharedWork = std::shared_ptr<const Work>;

}  // namespace funnel::emulator
