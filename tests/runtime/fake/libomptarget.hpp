// A stand-in for libomptarget 19, as Funnel has repaired it. It defines <llvm/offloading.hpp>.
//
// For each construct it makes the allocations, copies, events and launches that LLVM does, in the
// same order. It has no unified shared memory and no `declare target` variables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>

#include "llvm/construct.hpp"
#include "mapping_table.hpp"
#include "plugin.hpp"

namespace funnel::fake {

/// The shim must have been installed. Any thread may call it.
class Libomptarget {
 public:
  /// The device number after the last is the host's.
  explicit Libomptarget(int devices);

  [[nodiscard]] bool run(const llvm::Construct& construct);
  [[nodiscard]] int device_count() const { return static_cast<int>(devices_.size()); }
  [[nodiscard]] CUdeviceptr mapped_address(HostAddress address, llvm::DeviceNumber device);

  /// omp_target_associate_ptr and omp_target_disassociate_ptr. They return 0 if they succeed.
  int associate(HostRange host, CUdeviceptr memory, llvm::DeviceNumber device);
  int disassociate(HostAddress host, llvm::DeviceNumber device);
  /// Device 0's. It has no lock, so change it only while no construct is running.
  [[nodiscard]] Plugin& plugin() { return device_at(0).plugin; }
  /// For the calls that the other memory routines make, outside any construct.
  [[nodiscard]] const driver::Table& driver() { return plugin().driver(); }

  /// How many constructs it has been given for its devices.
  [[nodiscard]] std::size_t constructs();
  [[nodiscard]] std::size_t mappings(llvm::DeviceNumber device = 0);

  // Change these only while no construct is running.

  /// OMP_TARGET_OFFLOAD=disabled.
  bool is_disabled = false;
  /// Whether kernels can call the host, so that libomptarget polls to serve them.
  bool serves_kernels = false;
  /// A limit on the grid that Funnel's own rule does not know.
  std::uint32_t most_blocks = UINT32_MAX;

 private:
  struct Device {
    explicit Device(CUdevice ordinal) : plugin{ordinal} {}

    Plugin plugin;
    MappingTable table;
  };

  [[nodiscard]] Device& device_at(llvm::DeviceNumber number);
  void run_kernel(Device& device, const llvm::Construct& construct) const;

  std::mutex mutex_;
  std::deque<Device> devices_;
  std::size_t constructs_ = 0;
};

}  // namespace funnel::fake
