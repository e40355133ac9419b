// The fake libomptarget's table of the data that is mapped on one device.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <map>

#include "support/bytes.hpp"

namespace funnel::fake {

struct MappedData {
  /// A pointer within the data that points to the device's copy of its target there.
  struct Attachment {
    HostAddress host_value;
    CUdeviceptr device_value;
  };

  [[nodiscard]] CUdeviceptr translate(HostAddress address) const {
    return device + (address - host.begin);
  }

  [[nodiscard]] bool has_references(std::size_t count) const {
    return !is_associated && references + holds == count;
  }

  /// Where the array or the struct begins, of which `host` may be only a part.
  HostAddress base;
  HostRange host;
  /// The allocation, and the copy of `host` within it.
  CUdeviceptr block;
  CUdeviceptr device;
  /// The memory is the program's own, and no construct unmaps it.
  bool is_associated = false;

  std::size_t references = 0;
  /// The references of `ompx_hold`, which `delete` leaves alone.
  std::size_t holds = 0;
  /// How many items of the running construct have yet to clean up after this data.
  std::size_t leaving_items = 0;
  /// By the pointer's host address.
  std::map<HostAddress, Attachment> attachments{};
  /// It follows the latest upload for a `map` clause; null if there was none.
  CUevent event = nullptr;
};

class MappingTable {
 public:
  struct Found {
    /// Unless one of the flags is set, this is only a neighbour, or null.
    MappedData* data = nullptr;
    bool contains = false;
    bool overlaps = false;
  };

  /// An empty range is a pointer. It also matches between a section and the section's base.
  [[nodiscard]] Found find(HostRange range) {
    const auto after = entries_.upper_bound(range.begin);
    Found found;
    if (after != entries_.begin()) {
      MappedData& data = std::prev(after)->second;
      const bool contains =
          data.host.contains(range) || (range.size == 0 && range.begin < data.base);
      found = {&data, contains, contains || range.begin < data.host.end()};
    }
    if (!found.overlaps && after != entries_.end()) {
      MappedData& data = after->second;
      const bool contains = range.size == 0 && range.begin >= data.base;
      found = {&data, contains, contains || range.end() > data.host.begin};
    }
    return found;
  }

  MappedData& add(const MappedData& data) {
    return entries_.emplace(data.host.begin, data).first->second;
  }

  void remove(HostAddress begin) { entries_.erase(begin); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  std::map<HostAddress, MappedData> entries_;
};

}  // namespace funnel::fake
