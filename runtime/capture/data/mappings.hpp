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

#include "capture/data/reservation.hpp"
#include "llvm/types.hpp"
#include "memory/pool.hpp"
#include "schedule/command.hpp"
#include "support/bytes.hpp"

namespace funnel::capture {

struct Mapping {
  HostRange host;
  CUdeviceptr device = 0;
  std::shared_ptr<const Lease> lease;
};

/// Guarded by the capture lock, all but `epoch`.
class Mappings {
 public:
  Mappings(memory::Pool& pool, const schedule::Pump& pump, const SpinLock& capture_lock)
      : pool_{&pool}, pump_{&pump}, capture_lock_{&capture_lock} {}

  /// Changes whenever a mapping comes or goes that outlives its construct.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_.load(); }

  void created(memory::Block block, std::optional<schedule::Point> uploaded);
  /// Returns the fence behind which the block must wait before it is used again.
  [[nodiscard]] Fence deleted(memory::Block block);

  /// Whether no mapping's first upload is still queued.
  [[nodiscard]] bool all_uploaded() const;
  /// Adds those that are.
  void add_uploads(schedule::Points& points) const;

  /// Data with storage of its own: a `declare target` variable, or an associated pointer.
  void add_fixed(HostRange host);
  void remove_fixed(HostAddress begin);

  /// Asks libomptarget for the mapping that holds this address.
  [[nodiscard]] std::optional<Mapping> find(HostAddress address, llvm::DeviceNumber device);

  /// The pointer at this host address has been attached, if it is still mapped.
  void attached(HostAddress pointer, llvm::DeviceNumber device);
  /// Adds the offsets of the attached pointers in a range of device memory.
  void attached_in(CUdeviceptr begin, std::size_t size, std::vector<std::size_t>& offsets) const;

 private:
  struct Fixed {
    std::size_t size;
    std::shared_ptr<Lease> lease;
    std::vector<CUdeviceptr> attached;
  };

  [[nodiscard]] std::map<HostAddress, Fixed>::iterator fixed_at(HostAddress address);

  void check_lock() const {
    FUNNEL_CHECK(capture_lock_->is_mine(), "mappings are used only under the capture lock");
  }

  memory::Pool* pool_;
  const schedule::Pump* pump_;
  const SpinLock* capture_lock_;
  std::atomic<std::uint64_t> epoch_ = 0;
  std::map<CUdeviceptr, std::shared_ptr<Lease>> leases_;
  /// Each lane's latest first upload.
  std::map<schedule::Lane*, Serial> uploads_;
  std::map<HostAddress, Fixed> fixed_;
  std::set<CUdeviceptr> attached_;
};

}  // namespace funnel::capture
