// One thread's memory of where host data is on one device. It is read without a lock.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <map>
#include <optional>

#include "capture/data/mappings.hpp"
#include "schedule/command.hpp"

namespace funnel::capture {

class Translations {
 public:
  explicit Translations(Mappings& mappings) : mappings_{&mappings} {}

  /// The device address of a range's first byte. Adds the upload that a user must follow, if any.
  [[nodiscard]] std::optional<CUdeviceptr> find(HostRange range, const Reservation& reservation,
                                                schedule::Points& predecessors) const;

  /// Asks libomptarget about a range; needs the capture lock. Returns whether it is mapped whole.
  bool learn(HostRange range, llvm::DeviceNumber device);

  /// What a pointer that lies in no mapping was seen to become. libomptarget leaves it as it is,
  /// unless it is the base of a mapped section, so this holds until any mapping changes.
  void learn_unmapped_pointer(HostAddress pointer, CUdeviceptr value);

 private:
  [[nodiscard]] const Mapping* mapping_of(HostRange range) const;

  Mappings* mappings_;
  /// By the end of the host range.
  std::map<HostAddress, Mapping> known_;
  mutable const Mapping* recent_ = nullptr;
  std::size_t sweep_at_ = 0;
  boost::unordered_flat_map<HostAddress, CUdeviceptr> unmapped_;
  std::uint64_t unmapped_epoch_ = 0;
};

}  // namespace funnel::capture
