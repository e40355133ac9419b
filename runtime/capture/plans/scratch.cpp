#include "capture/plans/scratch.hpp"

#include <algorithm>

#include "llvm/kernel.hpp"

namespace funnel::capture {
namespace {

/// Each header has cache lines of its own, since its counters are hot.
constexpr std::size_t kStride = 256;
constexpr std::size_t kMostSlots = 32;
constexpr std::size_t kBudget = 4 * kMiB;

}  // namespace

ReductionScratch::ReductionScratch(ThreadDevice& thread_device, std::size_t buffer_bytes)
    : device_{&thread_device} {
  const std::size_t stride = (buffer_bytes + kStride - 1) / kStride * kStride;
  const std::size_t slots = std::clamp<std::size_t>(kBudget / stride, 1, kMostSlots);
  schedule::Device& device = thread_device.target.device;
  block_ = device.memory.allocate(slots * (kStride + stride));

  auto upload = std::make_shared<memory::Transfer>();
  upload->device = block_.address;
  upload->snapshot.resize(slots * kStride);
  upload->host = HostRange::of(upload->snapshot);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    llvm::teams_reduction::write_header(std::span{upload->snapshot}.subspan(slot * kStride),
                                        block_.address + (slots * kStride) + (slot * stride));
  }
  if ((upload->staging = device.staging.take(upload->host.size))) {
    upload->route = memory::Route::staged;
    std::ranges::copy(upload->snapshot, upload->staging.get());
  }
  last_users_.assign(slots, thread_device.lane.enqueue(std::move(upload), {}));
}

ReductionScratch::~ReductionScratch() {
  Fence users;
  users.include(device_->lane.progress());
  device_->target.device.memory.release(block_, std::move(users));
}

CUdeviceptr ReductionScratch::take(Chain& chain) {
  // Starting afresh where nothing can overlap gives a recurring burst the same slots, and so fewer
  // patches.
  const schedule::Lane& lane = device_->lane;
  const bool starts_afresh = chain.is_blocking() || lane.progress().retired == lane.next();
  taken_ = starts_afresh ? 0 : (taken_ + 1) % last_users_.size();
  chain.tail.push_back(last_users_[taken_]);
  return block_.address + (taken_ * kStride);
}

}  // namespace funnel::capture
