#include "memory/staging.hpp"

#include <algorithm>
#include <mutex>

namespace funnel::memory {

StagingPool::SizeClass& StagingPool::class_of(std::size_t size) {
  return classes_.at(static_cast<std::size_t>(std::countr_zero(rounded(size) / kSmallest)));
}

bool StagingPool::would_grow(std::size_t size) {
  if (size > kLargest) return false;
  const std::lock_guard guard{lock_};
  const SizeClass& sized = class_of(size);
  return sized.idle.empty() && sized.slabs.size() < kSlabsPerClass;
}

void StagingPool::prepare(std::size_t size) {
  if (!would_grow(size)) return;
  const driver::Context::Current current{*context_};
  auto slab = context_->try_allocate_pinned(kSlab);
  if (!slab) return;
  const std::lock_guard guard{lock_};
  SizeClass& sized = class_of(size);
  for (std::size_t offset = 0; offset < kSlab; offset += rounded(size)) {
    sized.idle.push_back(slab.get() + offset);
  }
  sized.slabs.push_back(std::move(slab));
}

StagingBuffer StagingPool::take(std::size_t size) {
  if (size > kLargest) return nullptr;
  SizeClass& sized = class_of(size);
  std::unique_lock guard{lock_};
  if (sized.idle.empty()) {
    guard.unlock();
    prepare(size);
    guard.lock();
    if (sized.idle.empty()) return nullptr;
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
