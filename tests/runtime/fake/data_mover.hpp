// What the fake libomptarget does for the `map` and motion clauses of one construct.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "llvm/construct.hpp"
#include "mapping_table.hpp"
#include "plugin.hpp"

namespace funnel::fake {

/// One dimension of a strided section. The item's range has the address and the number of these,
/// outermost first. The last one stands for an element: its count is 1, and its stride the size.
struct Dimension {
  std::uint64_t offset;
  std::uint64_t count;
  std::uint64_t stride;
};

/// It lives as long as the construct, and so do the buffers from which it uploads. Whatever LLVM
/// would end the program for throws an Error here.
class DataMover {
 public:
  DataMover(Plugin& plugin, MappingTable& table) : plugin_{&plugin}, table_{&table} {}

  /// `counts_first` is false for the components of a member's mapper, since the enclosing struct
  /// holds the reference.
  void enter(const llvm::MapItems& items, bool counts_first = true);
  void exit(const llvm::MapItems& items, bool counts_first = true);
  void update(const llvm::MapItems& items);

  /// Sets a pointer in device memory.
  void upload_pointer(CUdeviceptr pointer, CUdeviceptr value);

  /// Call after the stream has been synchronised. It restores the host's attached pointers, and
  /// frees the data that has lost its last reference.
  void clean_up();

 private:
  /// Returns null for a pointer to nothing that is mapped.
  MappedData* map(const llvm::MapItem& item, std::size_t padding, bool counts);
  void attach(MappedData& holder, HostAddress pointer, CUdeviceptr value);
  void unmap(const llvm::MapItem& item, bool counts);
  void update(llvm::MapType type, HostRange range);
  void update_strided(llvm::MapType type, HostAddress begin, std::span<const Dimension> dimensions);

  Plugin* plugin_;
  MappingTable* table_;
  std::deque<CUdeviceptr> pointer_values_;
  std::vector<std::function<void()>> clean_ups_;
};

/// The alignment that libomptarget assumes for an object at this address.
[[nodiscard]] inline std::size_t alignment_of(HostAddress address) {
  const HostAddress bounded = address | 16U;
  return bounded & -bounded;
}

[[nodiscard]] inline HostAddress& pointer_at(HostAddress address) {
  return *reinterpret_cast<HostAddress*>(address);
}

}  // namespace funnel::fake
