// What Funnel must remember about a construct that libomptarget carries out.
#pragma once

#include <vector>

#include "capture/platform.hpp"
#include "llvm/construct.hpp"

namespace funnel::capture {

/// Collects the pointers that one call of libomptarget attaches. While it lives it is the calling
/// thread's, so that the hook for a mapper's components can add to it.
class MappingNotes {
 public:
  /// `enters` says whether the construct can map data at all.
  MappingNotes(const llvm::MapItems& items, bool enters);
  ~MappingNotes();
  MappingNotes(const MappingNotes&) = delete;
  MappingNotes& operator=(const MappingNotes&) = delete;

  /// Adds a component of a mapper to the calling thread's notes, if it has any.
  static void add_component(const llvm::MapItem& component);

  /// Adds the offsets of the pointers within a range of host memory.
  void attached_in(HostRange range, std::vector<std::size_t>& offsets);

  /// Tells the device's mappings, after libomptarget has returned. It needs the capture lock.
  void commit(Mappings& mappings, llvm::DeviceNumber device) const;
  /// The same for a call that did not go through Funnel. The program may yet switch Funnel on.
  void commit_while_off(Platform& platform, llvm::DeviceNumber device) const;

 private:
  void add(const llvm::MapItem& item);

  MappingNotes* outer_;
  bool enters_;
  std::vector<HostAddress> pointers_;
  bool is_sorted_ = true;
};

}  // namespace funnel::capture
