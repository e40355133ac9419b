// Makes libomptarget count the references of items that have a user-defined mapper.
#pragma once

#include <vector>

#include "llvm/construct.hpp"

namespace funnel::llvm {

/// LLVM 19 never counts a reference for a mapper's first component. That is right for a member of a
/// struct, because the struct holds the reference. Any other item stays mapped for good, and its
/// pointers are not attached again.
///
/// While this object lives, the mappers of such items therefore push an empty component first. The
/// hooks hide that component from the mapper, and correct the indices of the members after it.
class MapperRepair {
 public:
  explicit MapperRepair(const MapItems& items);
  ~MapperRepair();
  MapperRepair(const MapperRepair&) = delete;
  MapperRepair& operator=(const MapperRepair&) = delete;

  /// The mappers to give libomptarget in place of the construct's own.
  [[nodiscard]] const Mapper* mappers() const {
    return mappers_.empty() ? items_->arrays().mappers : mappers_.data();
  }

  /// Whether this list of components begins with the empty one.
  [[nodiscard]] static bool is_padded(const MapperState* state);

 private:
  static void run_padded(MapperState* state, HostAddress base, HostAddress begin, std::size_t size,
                         MapType type, const MapName* name);

  const MapItems* items_;
  std::vector<Mapper> mappers_;
  const MapperState* padded_ = nullptr;
};

}  // namespace funnel::llvm
