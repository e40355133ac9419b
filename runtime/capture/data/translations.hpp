// One thread's memory of where host data is on one device. It is read without a lock.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "capture/data/mappings.hpp"
#include "schedule/command.hpp"

namespace funnel::capture {

class Translations {
 public:
  explicit Translations(const Mappings& mappings) : mappings_{&mappings} {}

  /// The device address of a range's first byte. Adds the upload that a user must follow, if any.
  [[nodiscard, gnu::always_inline]] std::optional<CUdeviceptr> find(
      HostRange range, const Reservation& reservation, schedule::Points& predecessors) {
    const Known* known = recent_[slot_of(range.begin)];
    if (known == nullptr || !known->host.contains(range)) known = search(range);
    if (known != nullptr && reservation.covers(*known->lease, predecessors)) [[likely]] {
      return known->device + (range.begin - known->host.begin);
    }
    return range.size == 0 ? find_pointer(range.begin, reservation, predecessors) : std::nullopt;
  }

  // These two need the lock of the mappings.

  void remember(const Mapping& mapping);
  /// A pointer that lies in no mapping. It becomes an address relative to `mapping`, or stays as it
  /// is if that is null. This holds until any mapping comes or goes.
  void remember_pointer(HostAddress pointer, const Mapping* mapping);

 private:
  struct Known {
    HostRange host;
    CUdeviceptr device;
    std::shared_ptr<const Lease> lease;
  };
  struct Pointer {
    CUdeviceptr value;
    std::shared_ptr<const Lease> lease;
  };

  [[nodiscard]] static std::size_t slot_of(HostAddress address) {
    return (address * 0x9e3779b97f4a7c15U) >> 58U;
  }
  [[nodiscard]] const Known* search(HostRange range);
  [[nodiscard]] std::optional<CUdeviceptr> find_pointer(HostAddress pointer,
                                                        const Reservation& reservation,
                                                        schedule::Points& predecessors) const;

  const Mappings* mappings_;
  /// By the end of the host range.
  std::map<HostAddress, Known> known_;
  /// A cache in front of `known_`.
  std::array<const Known*, 64> recent_{};
  std::size_t sweep_at_ = 0;
  boost::unordered_flat_map<HostAddress, Pointer> pointers_;
  std::uint64_t pointers_epoch_ = 0;
};

}  // namespace funnel::capture
