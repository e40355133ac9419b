// Interop objects, and the empty tasks by which their streams join the task graph.
#pragma once

#include <omp.h>

#include <memory>
#include <mutex>

#include "abi/omptarget.hpp"
#include "schedule/device.hpp"

namespace funnel::order {

class HostThread;
struct Creation;

/// What an `omp_interop_t` of Funnel's points to.
class Interop {
 public:
  enum class Owner : std::uint8_t { program, lane };

  Interop(schedule::Device& device, abi::DeviceNumber number, Owner owner,
          driver::Priority priority = {})
      : device_{&device}, number_{number}, owner_{owner}, priority_{priority} {}

  /// Null for `omp_interop_none`, and for an object of libomptarget's.
  [[nodiscard]] static Interop* from(omp_interop_t handle);

  [[nodiscard]] schedule::Device& device() const { return *device_; }
  [[nodiscard]] abi::DeviceNumber number() const { return number_; }
  [[nodiscard]] Owner owner() const { return owner_; }
  /// It is made at the first call.
  [[nodiscard]] const std::shared_ptr<schedule::ForeignStream>& stream();

 private:
  static constexpr char kTag = 0;

  /// Where an object of libomptarget's has its error text.
  const char* tag_ = &kTag;
  schedule::Device* device_;
  abi::DeviceNumber number_;
  Owner owner_;
  driver::Priority priority_;
  std::once_flag has_stream_;
  std::shared_ptr<schedule::ForeignStream> stream_;
};

/// Creates the construct's task. It follows its predecessors and the work that the object's stream
/// has now, and the stream's later work follows it. With `nowait` that is left to the device.
void meet(HostThread& self, const Creation& creation, Interop& interop, bool nowait);

}  // namespace funnel::order
