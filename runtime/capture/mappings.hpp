// What Funnel knows about libomptarget's table of mapped data on one device.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "abi/omptarget.hpp"
#include "memory/pool.hpp"
#include "schedule/command.hpp"
#include "support/bytes.hpp"

namespace funnel::capture {

/// Stands for one mapping while it exists, so that threads may remember where its data is.
struct Lease {
  std::atomic<bool> valid = true;
  /// What must finish before the data is there. It is set before any other thread sees the lease.
  std::optional<schedule::Point> uploaded;
};

struct Mapping {
  HostRange host;
  CUdeviceptr device = 0;
  std::shared_ptr<const Lease> lease;
};

/// Guarded by the capture lock, all but `epoch`.
class Mappings {
 public:
  explicit Mappings(memory::Pool& pool) : pool_{&pool} {}

  /// Changes whenever a mapping comes or goes that outlives its construct.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_.load(); }

  void created(memory::Block block, std::optional<schedule::Point> uploaded);
  void deleted(memory::Block block);

  /// Whether no mapping's first upload is still queued.
  [[nodiscard]] bool all_uploaded() const;
  /// Adds those that are.
  void add_uploads(schedule::Points& points) const;

  /// Data with storage of its own: a `declare target` variable, or an associated pointer.
  void add_fixed(HostRange host);
  void remove_fixed(HostAddress begin);

  /// Asks libomptarget for the mapping that holds this address.
  [[nodiscard]] std::optional<Mapping> find(HostAddress address, abi::DeviceNumber device);

  /// The pointer at this host address has been attached, if it is still mapped.
  void attached(HostAddress pointer, abi::DeviceNumber device);
  /// Adds the offsets of the attached pointers in a range of device memory.
  void attached_in(CUdeviceptr begin, std::size_t size, std::vector<std::size_t>& offsets) const;

 private:
  struct Fixed {
    std::size_t size;
    std::shared_ptr<Lease> lease;
    std::vector<CUdeviceptr> attached;
  };

  [[nodiscard]] std::map<HostAddress, Fixed>::iterator fixed_at(HostAddress address);

  memory::Pool* pool_;
  std::atomic<std::uint64_t> epoch_ = 0;
  std::map<CUdeviceptr, std::shared_ptr<Lease>> leases_;
  /// Each lane's latest first upload.
  std::map<schedule::Lane*, Serial> uploads_;
  std::map<HostAddress, Fixed> fixed_;
  std::set<CUdeviceptr> attached_;
};

}  // namespace funnel::capture
