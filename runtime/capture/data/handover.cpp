#include "capture/data/handover.hpp"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "capture/record/notes.hpp"
#include "llvm/offloading.hpp"

namespace funnel::capture {
namespace {

/// After a `dlopen`, libomptarget begins its next construct by loading the new image, and may
/// allocate memory for that. An empty construct gets this done before a block is on offer.
void load_new_images(llvm::DeviceNumber device) {
  const llvm::Construct empty =
      llvm::decode_data(llvm::ConstructKind::enter, &llvm::kNowhere, device, {}, false);
  // The notes tell the shim that such memory is not for the program.
  const MappingNotes notes{empty.items, empty.kind};
  std::ignore = llvm::run(empty);
}

/// Runs `target enter data map(alloc: ...)` once for each deferred reference. If the mapping is new
/// to libomptarget, the shim answers its allocation with the block that the data is in already.
void hand_over(const Mapping& mapping, llvm::DeviceNumber device) {
  const std::uint32_t count = mapping.deferred_references;
  std::vector bases(count, mapping.base);
  std::vector begins(count, mapping.host.begin);
  std::vector sizes(count, mapping.host.size);
  const std::vector types(count, llvm::MapType::alloc());
  const llvm::MapArrays arrays{count,        bases.data(), begins.data(), sizes.data(),
                               types.data(), nullptr,      nullptr};
  this_thread.handed_over_block = mapping.is_deferred ? mapping.block.address : 0;
  std::ignore = llvm::run(
      llvm::decode_data(llvm::ConstructKind::enter, &llvm::kNowhere, device, arrays, false));
  if (std::exchange(this_thread.handed_over_block, 0) != 0) {
    throw Error{fmt::format(
        "libomptarget has mapped the {} bytes at {:#x} by a way that Funnel does not see; compile "
        "every target construct with clang {}, or run with FUNNEL_MODE=off",
        mapping.host.size, mapping.host.begin, llvm::kVersion)};
  }
}

}  // namespace

Handover::Handover(Platform& platform, Target& target, llvm::DeviceNumber device)
    : capture_lock_{platform.lock}, mappings_{&target.mappings} {
  std::unique_lock guard{mappings_->lock};
  const std::vector<Mapping> deferred = mappings_->freeze();
  guard.unlock();
  if (!deferred.empty()) load_new_images(device);
  for (const Mapping& mapping : deferred) hand_over(mapping, device);
  size_ = deferred.size();
}

void hand_over_everything(Platform& platform) {
  llvm::DeviceNumber device = 0;
  for (Target* target : platform.targets()) const Handover handover{platform, *target, device++};
}

}  // namespace funnel::capture
