// The fake libomptarget's driver calls for one device. They all go through Funnel's shim.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "driver/launch.hpp"
#include "driver/table.hpp"
#include "region.hpp"

namespace funnel::fake {

/// One driver call that concerns data or work.
struct Call {
  std::string name;
  CUdeviceptr device = 0;
  HostAddress host = 0;
  std::size_t size = 0;
  std::vector<std::uint64_t> parameters{};
};

/// Its owner lets one thread in at a time. A call that fails throws.
class Plugin {
 public:
  explicit Plugin(CUdevice ordinal);
  ~Plugin();
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;

  /// The shim, with the device's context made the calling thread's.
  [[nodiscard]] const driver::Table& driver() const;

  /// Loads the image if that has not been done. libomptarget does so in a device's first construct.
  void load_image();
  /// As after a dlopen, the next `load_image` loads one more image, which has constructors to run.
  void add_image() { has_new_image_ = true; }

  [[nodiscard]] CUdeviceptr allocate(std::size_t size);
  void free(CUdeviceptr address);
  void upload(CUdeviceptr to, HostRange from);
  void download(HostRange to, CUdeviceptr from);
  void launch(const Region& region, driver::Geometry geometry,
              std::vector<std::uint64_t> parameters);

  /// Takes an event from a pool if `event` is null.
  void record(CUevent& event);
  /// These two do nothing with a null event.
  void wait(CUevent event);
  void recycle(CUevent event);

  /// Waits for the stream, if it has been used since the last such wait. libomptarget polls instead
  /// if the image can call the host.
  void synchronize(bool polls = false);

  /// The calls so far. A test may clear the list.
  std::vector<Call> calls;

 private:
  [[nodiscard]] CUstream use_stream();

  CUdevice ordinal_;
  driver::Table shim_;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
  bool is_stream_in_use_ = false;
  CUmodule module_ = nullptr;
  bool has_new_image_ = false;
  std::map<const Region*, CUfunction> functions_;
  std::vector<CUevent> spare_events_;
};

}  // namespace funnel::fake
