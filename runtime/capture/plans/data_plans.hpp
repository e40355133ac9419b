// Plans for data constructs: how a thread maps, unmaps and updates data without libomptarget.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "capture/chain.hpp"
#include "capture/effects.hpp"
#include "capture/steps.hpp"
#include "capture/thread_device.hpp"
#include "llvm/construct.hpp"

namespace funnel::capture {

/// These follow from the mappings alone, so there is nothing to learn. What they do to reference
/// counts is deferred: libomptarget hears of it only if it is still so at the next Handover.
class DataPlans {
 public:
  explicit DataPlans(ThreadDevice& device) : device_{&device} {}

  /// Queues the construct, unless it needs libomptarget.
  [[nodiscard]] std::optional<Effects> run(const llvm::Construct& construct, Chain& chain);

 private:
  // Each of these either does all its work on the mappings and the steps, or returns false having
  // changed nothing.

  /// Returns false if the value of a pointer in the item is not known.
  [[nodiscard]] bool attach_again(const llvm::MapItem& item, const Mapping& mapping, Steps& steps,
                                  Chain& chain) const;
  [[nodiscard]] bool update(const llvm::MapItems& items, Steps& steps, Chain& chain);
  [[nodiscard]] bool can_map_afresh(const llvm::MapItems& items) const;
  [[nodiscard]] bool enter(const llvm::MapItems& items, Steps& steps, Chain& chain);
  [[nodiscard]] bool exit(const llvm::MapItems& items, Steps& steps, Chain& chain);

  /// Fills `found_`. Returns false if an item is only partly mapped, or is missing and `present`.
  [[nodiscard]] bool look_up(const llvm::MapItems& items);
  /// The pointer that leads to the item, if that is attached in a struct which `found_` has.
  [[nodiscard]] const Attachment* attachment_of(const llvm::MapItem& item) const;
  /// Also fills `new_sizes_`.
  [[nodiscard]] bool can_enter(const llvm::MapItems& items);
  /// Also fills `is_last_`.
  [[nodiscard]] bool can_exit(const llvm::MapItems& items);
  void add_download(const llvm::MapItem& item, const Mapping& mapping, Steps& steps) const;

  ThreadDevice* device_;
  /// For each item, the mapping that has it, or null.
  std::vector<Mapping*> found_;
  /// For each item, whether it takes the last reference to its mapping.
  std::vector<bool> is_last_;
  std::vector<std::size_t> new_sizes_;
};

}  // namespace funnel::capture
