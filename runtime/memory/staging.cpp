#include "memory/staging.hpp"

#include <algorithm>
#include <mutex>

namespace funnel::memory {

StagingBuffer StagingPool::take(std::size_t size) {
  if (size > kLargest) return nullptr;
  const std::size_t rounded = std::bit_ceil(std::max(size, kSmallest));
  SizeClass& sized = classes_.at(static_cast<std::size_t>(std::countr_zero(rounded / kSmallest)));

  std::unique_lock guard{lock_};
  if (sized.idle.empty()) {
    if (sized.slabs.size() >= kSlabsPerClass) return nullptr;
    guard.unlock();
    const driver::Context::Current current{*context_};
    auto slab = context_->try_allocate_pinned(kSlab);
    if (!slab) return nullptr;
    guard.lock();
    for (std::size_t offset = 0; offset < kSlab; offset += rounded) {
      sized.idle.push_back(slab.get() + offset);
    }
    sized.slabs.push_back(std::move(slab));
  }
  std::byte* const buffer = sized.idle.back();
  sized.idle.pop_back();
  guard.unlock();

  return {buffer, [this, &sized](std::byte* returned) {
            const std::lock_guard returning{lock_};
            sized.idle.push_back(returned);
          }};
}

}  // namespace funnel::memory
