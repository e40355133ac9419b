// The values that a deferred target task's firstprivate arrays and structs had at its creation.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "abi/omptarget.hpp"

namespace funnel::order {

/// Clang copies such a variable into the task, but gives the launch the original's address, and
/// only running the body tells which argument that is. So this saves what lies at each address that
/// could be one: those that the task holds twice, as an item's base and as its start. No variable
/// is larger than the task that has its copy.
class Firstprivates {
 public:
  Firstprivates() = default;
  explicit Firstprivates(std::span<const std::byte> privates);

  /// Points the launch's firstprivates at the saved values.
  void substitute(const abi::MapList& maps) const;

 private:
  std::map<HostAddress, std::vector<std::byte>> saved_;
};

}  // namespace funnel::order
