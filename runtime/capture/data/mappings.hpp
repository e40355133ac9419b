// The table of mapped data on one device.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "capture/data/reservation.hpp"
#include "llvm/types.hpp"
#include "memory/pool.hpp"
#include "schedule/command.hpp"
#include "support/bytes.hpp"

namespace funnel::capture {

struct Mapping {
  HostRange host;
  /// Where the array or the struct begins of which this is a part.
  HostAddress base = 0;
  CUdeviceptr device = 0;
  /// It is empty for a `declare target` variable and for an associated pointer. Those have storage
  /// of their own, and no construct unmaps them.
  memory::Block block{};
  std::shared_ptr<Lease> lease{};

  /// References that plans have added, and that libomptarget has not been told of.
  std::uint32_t deferred_references = 0;
  /// Whether a plan has made the mapping, so that all its references are deferred.
  bool is_deferred = false;

  [[nodiscard]] bool is_fixed() const { return block.size == 0; }
  [[nodiscard]] CUdeviceptr address_of(HostAddress address) const {
    return device + (address - host.begin);
  }
};

/// The two mappings that OpenMP's rules look at for an address.
struct Neighbours {
  /// The last that begins at or below the address, and the first that begins above it.
  Mapping* below = nullptr;
  Mapping* above = nullptr;

  /// Takes `other` in place of one of the two if it is nearer.
  void consider(Mapping& other, HostAddress address);

  /// The first that overlaps the range. An empty range is a pointer, which also matches a mapping
  /// if it lies between that and its base.
  [[nodiscard]] Mapping* match(HostRange range) const;
};

/// A pointer in mapped memory that has been set to the device address of what it points to.
struct Attachment {
  /// Nothing if it is not known.
  std::optional<CUdeviceptr> value;
  /// The command that sets it, if that may not have finished.
  std::optional<schedule::Point> stored;

  /// Adds that command, unless it has finished.
  void add_store(schedule::Points& predecessors) const {
    if (stored && !schedule::has_retired(*stored)) predecessors.push_back(*stored);
  }
};

/// A copy of libomptarget's table, plus what plans have mapped without telling libomptarget. A
/// Handover tells it, before it next looks at its table.
///
/// The caller must hold `lock` for every function but `epoch`, `lock_for_change` and `thaw`.
class Mappings {
 public:
  explicit Mappings(const schedule::Pump& pump) : pump_{&pump} {}

  SpinLock lock{LockLevel::mappings};

  /// Takes the lock at a moment when libomptarget is not at work, so that a plan may add and
  /// remove references.
  [[nodiscard]] std::unique_lock<SpinLock> lock_for_change();

  /// Changes whenever a mapping comes or goes that outlives its construct.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_.load(); }

  /// Whether data that is not found here is certain not to be mapped.
  [[nodiscard]] bool is_complete() const { return has_variables_ && !has_lost_track_; }
  /// libomptarget has made a mapping that this table cannot describe.
  void lose_track() { has_lost_track_ = true; }
  [[nodiscard]] bool has_lost_track() const { return has_lost_track_; }

  [[nodiscard]] Neighbours around(HostAddress address);
  [[nodiscard]] Mapping* find(HostRange range) { return around(range.begin).match(range); }

  /// It takes the place of any that it overlaps.
  Mapping& add(Mapping mapping);
  /// Returns the fence behind which its memory must wait before it is used again.
  [[nodiscard]] Fence remove(const Mapping& mapping);
  /// The same for the mapping in this block, if there is one.
  [[nodiscard]] Fence remove(memory::Block block);
  /// The device has been closed.
  void clear();

  /// For `omp_target_associate_ptr` and its opposite.
  void associate(HostRange host, CUdeviceptr device);
  void disassociate(HostAddress host);

  /// libomptarget maps a binary's `declare target` variables during its next construct.
  void expect_variables(std::span<const HostRange> variables);
  /// Call after such a construct.
  void find_variables(llvm::DeviceNumber device);

  void attach(CUdeviceptr pointer, const Attachment& attachment);
  [[nodiscard]] const Attachment* attachment_at(CUdeviceptr pointer) const;
  /// Whether libomptarget would upload an `always` item to this range of a mapping. Nothing if that
  /// is not known.
  [[nodiscard]] std::optional<bool> uploads_always(CUdeviceptr begin, std::size_t size) const;
  /// Adds the offsets of the attached pointers in a range of device memory.
  void attached_in(CUdeviceptr begin, std::size_t size, std::vector<std::size_t>& offsets) const;

  /// Adds the first uploads that are still queued.
  void add_uploads(schedule::Points& points) const;
  /// The same for those for which libomptarget has no event, as when a plan made the mapping.
  void add_planned_uploads(schedule::Points& points);
  void note_planned_upload(schedule::Point upload);

  void defer_reference(Mapping& mapping);
  void drop_deferred_reference(Mapping& mapping);

  /// Keeps plans from changing the table until `thaw`. Returns the mappings that had deferred
  /// references, which the caller must now add to libomptarget's table.
  [[nodiscard]] std::vector<Mapping> freeze();
  void thaw() { is_frozen_ = false; }

 private:
  void check_lock() const { FUNNEL_CHECK(lock.is_mine(), "mappings are used under their lock"); }

  const schedule::Pump* pump_;
  std::atomic<std::uint64_t> epoch_ = 0;
  std::atomic<bool> is_frozen_ = false;

  /// By the start of the host range.
  std::map<HostAddress, Mapping> all_;
  /// The keys of `all_`, by the address of the block.
  boost::unordered_flat_map<CUdeviceptr, HostAddress> in_blocks_;
  boost::unordered_flat_set<Mapping*> with_deferred_references_;
  /// By the device address of the pointer.
  std::map<CUdeviceptr, Attachment> attachments_;
  /// Each lane's latest.
  std::map<schedule::Lane*, Serial> planned_uploads_;

  std::vector<HostRange> expected_variables_;
  bool has_variables_ = false;
  bool has_lost_track_ = false;
};

}  // namespace funnel::capture
