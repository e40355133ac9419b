#include "memory/staging.hpp"

#include <algorithm>
#include <mutex>

namespace funnel::memory {

StagingPool::SizeClass& StagingPool::class_of(std::size_t size) {
  return classes_.at(static_cast<std::size_t>(std::countr_zero(rounded(size) / kSmallest)));
}

bool StagingPool::replenish(std::size_t size) {
  SizeClass& sized = class_of(size);
  const std::size_t bytes = rounded(size);
  if (!sized.idle.empty() || sized.bytes >= kMostPerClass) return true;
  const auto room =
      std::ranges::find_if(uncut_, [bytes](auto rest) { return rest.size() >= bytes; });
  if (room == uncut_.end()) return false;
  sized.idle.push_back(room->data());
  sized.bytes += bytes;
  *room = room->subspan(bytes);
  if (room->empty()) uncut_.erase(room);
  return true;
}

void StagingPool::prepare(std::size_t size) {
  if (size > kLargest) return;
  std::unique_lock guard{lock_};
  if (replenish(size)) return;
  guard.unlock();
  const driver::Context::Current current{*context_};
  auto slab = context_->try_allocate_pinned(kSlab);
  if (!slab) return;
  guard.lock();
  uncut_.emplace_back(slab.get(), kSlab);
  slabs_.push_back(std::move(slab));
}

StagingBuffer StagingPool::take(std::size_t size) {
  if (size > kLargest) return nullptr;
  SizeClass& sized = class_of(size);
  std::unique_lock guard{lock_};
  if (!replenish(size)) {
    guard.unlock();
    prepare(size);
    guard.lock();
    std::ignore = replenish(size);
  }
  if (sized.idle.empty()) return nullptr;
  std::byte* const buffer = sized.idle.back();
  sized.idle.pop_back();
  guard.unlock();

  return {buffer, [this, &sized](std::byte* returned) {
            const std::lock_guard returning{lock_};
            sized.idle.push_back(returned);
          }};
}

}  // namespace funnel::memory
