// Makes libomptarget count the references of items that have a user-defined mapper.
#pragma once

#include <vector>

#include "abi/omptarget.hpp"

namespace funnel::capture {

/// LLVM 19 never counts a mapper's first component. That is right for a member, whose struct holds
/// the reference. Any other item stays mapped for good, with pointers that are not attached again.
/// So while this object lives, such a mapper's components get an inert one in front.
class MapperRepair {
 public:
  explicit MapperRepair(const abi::MapList& maps);
  ~MapperRepair();
  MapperRepair(const MapperRepair&) = delete;
  MapperRepair& operator=(const MapperRepair&) = delete;

  /// The mappers to give libomptarget in place of the list's own.
  [[nodiscard]] const abi::Mapper* mappers() const {
    return mappers_.empty() ? maps_.mappers : mappers_.data();
  }

  /// Whether the mapper that is running has a component in front that it does not know of.
  [[nodiscard]] static bool is_padded(const abi::MapperState* state);

 private:
  static void run_padded(abi::MapperState* state, HostAddress base, HostAddress begin,
                         std::size_t size, abi::MapType type, const abi::MapName* name);

  abi::MapList maps_;
  std::vector<abi::Mapper> mappers_;
};

}  // namespace funnel::capture
