// One device, as one thread uses it.
#pragma once

#include "capture/chain.hpp"
#include "capture/data/translations.hpp"
#include "capture/platform.hpp"
#include "schedule/lane.hpp"
#include "support/counters.hpp"

namespace funnel::capture {

struct ThreadDevice {
  // These are shared by all threads.
  Platform& platform;
  Target& target;
  llvm::DeviceNumber number;

  // These are the thread's own.
  schedule::Lane& lane;
  Counters& counters;
  Translations translations{target.mappings};

  /// The lane that may take a block before its last users have finished, if the chain follows them.
  [[nodiscard]] const Progress* heir_for(const Chain& chain) const {
    return chain.is_blocking() ? &lane.progress() : nullptr;
  }

  /// Frees a block that was the construct's alone, after its commands have been promised.
  void release_temporary(memory::Block block, const Chain& chain) const {
    Fence users;
    users.include(lane.progress());
    target.device.memory.release(block, std::move(users),
                                 {.heir = heir_for(chain), .is_blocking = chain.is_blocking()});
  }

  /// Frees the block of a mapping that has ended.
  void release_mapped(memory::Block block, Fence users, const Chain& chain) const {
    const bool has_heir = chain.follows_all_of(lane) && users.is_within(lane.progress());
    target.device.memory.release(block, std::move(users),
                                 {.heir = has_heir ? &lane.progress() : nullptr,
                                  .is_blocking = chain.is_blocking(),
                                  .is_visible = true});
  }
};

}  // namespace funnel::capture
