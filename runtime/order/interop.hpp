// Interop objects, and the empty tasks by which their streams join the task graph.
#pragma once

#include <omp.h>

#include <memory>
#include <mutex>

#include "llvm/tasking.hpp"
#include "schedule/device.hpp"

namespace funnel::order {

class HostThread;
class HostThreads;

/// What an `omp_interop_t` of Funnel's points to.
class Interop : public llvm::InteropHead {
 public:
  enum class Owner : std::uint8_t { program, lane };

  Interop(schedule::Device& device, llvm::DeviceNumber number, Owner owner,
          driver::Priority priority = {})
      : device_{&device}, number_{number}, owner_{owner}, priority_{priority} {}

  /// Null for `omp_interop_none`, and for an object of libomptarget's.
  [[nodiscard]] static Interop* from(omp_interop_t handle);

  [[nodiscard]] schedule::Device& device() const { return *device_; }
  [[nodiscard]] llvm::DeviceNumber number() const { return number_; }
  [[nodiscard]] Owner owner() const { return owner_; }
  /// It is made at the first call.
  [[nodiscard]] const std::shared_ptr<schedule::ForeignStream>& stream();

 private:
  schedule::Device* device_;
  llvm::DeviceNumber number_;
  Owner owner_;
  driver::Priority priority_;
  std::once_flag has_stream_;
  std::shared_ptr<schedule::ForeignStream> stream_;
};

/// Creates the construct's task. It follows its predecessors and the work that the object's stream
/// has now, and the stream's later work follows it. With `nowait` that is left to the device.
void meet(HostThread& self, const llvm::Creation& creation, Interop& interop, bool nowait);

/// One `interop` construct of the program's.
struct InteropConstruct {
  /// Null if the process has no device.
  HostThreads* threads;
  llvm::Creation creation;
  bool nowait;
};

/// The three actions. If the device is the host, the variable holds `omp_interop_none`, and the
/// construct only links its predecessors to its successors.
void init_interop(const InteropConstruct& construct, omp_interop_t& variable,
                  llvm::DeviceNumber device);
void use_interop(const InteropConstruct& construct, omp_interop_t object);
void destroy_interop(const InteropConstruct& construct, omp_interop_t& variable);

}  // namespace funnel::order
