// What Funnel must remember about a construct that libomptarget carries out.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "capture/platform.hpp"
#include "llvm/construct.hpp"

namespace funnel::capture {

/// Collects the data that one call of libomptarget may map, and the pointers that it attaches.
/// While it lives it is the calling thread's, so that the hook for a mapper's components can add to
/// it.
class MappingNotes {
 public:
  MappingNotes(const llvm::MapItems& items, llvm::ConstructKind kind);
  ~MappingNotes();
  MappingNotes(const MappingNotes&) = delete;
  MappingNotes& operator=(const MappingNotes&) = delete;

  /// Adds a component of a mapper to the calling thread's notes, if it has any.
  static void add_component(const llvm::MapItem& component);

  /// libomptarget uploads bytes that lie in no item, which is how it attaches a pointer.
  void note_store(CUdeviceptr to, HostRange from);

  /// Adds the offsets of the pointers within a range of host memory, which is at `there` on the
  /// device. It needs the lock of the mappings.
  void attached_in(HostRange range, CUdeviceptr there, Mappings& mappings,
                   std::vector<std::size_t>& offsets);

  // These tell the device's mappings, after libomptarget has returned. The first two need the lock
  // of the mappings. `uploaded` is the construct's last upload.

  /// Returns how many mappings were new.
  std::size_t commit_mappings(Target& target, llvm::DeviceNumber device,
                              std::optional<schedule::Point> uploaded) const;
  void commit_attachments(Mappings& mappings, std::optional<schedule::Point> uploaded) const;
  /// Both, for a call that did not go through Funnel. The program may yet switch Funnel on.
  void commit_while_off(Platform& platform, llvm::DeviceNumber device) const;

 private:
  struct Section {
    HostRange range;
    HostAddress base;
  };
  struct Pointer {
    HostAddress address;
    std::size_t index;
    /// What it points to, and the part of that which the construct maps.
    Section target;
  };

  /// A pointer in a lambda.
  struct Capture {
    HostAddress address;
    HostRange target;
    /// Whether the construct itself maps the target.
    bool points_to_item = false;

    /// Whether libomptarget stores a device address in it. It keeps no record of that, so a copy
    /// back of the lambda would bring the address to the host.
    [[nodiscard]] bool is_translated(Mappings& mappings) const {
      return points_to_item || mappings.find(target) != nullptr;
    }
  };

  void add(const llvm::MapItem& item);
  [[nodiscard]] std::optional<CUdeviceptr> value_of(const Pointer& pointer,
                                                    Mappings& mappings) const;

  MappingNotes* outer_;
  llvm::ConstructKind kind_;
  /// Those that may stay mapped after the construct.
  std::vector<Section> sections_;
  std::vector<Pointer> pointers_;
  bool is_sorted_ = true;
  std::vector<Capture> captures_;
  /// The pointers of the attachments. libomptarget has attached those to which it has stored.
  std::set<HostAddress> attachable_;
  std::map<CUdeviceptr, CUdeviceptr> stores_;
  /// All that a kernel's items and their bases cover, and more.
  HostAddress lowest_ = UINTPTR_MAX;
  HostAddress highest_ = 0;
};

}  // namespace funnel::capture
