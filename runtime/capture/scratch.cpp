#include "capture/scratch.hpp"

#include <algorithm>
#include <cstring>

namespace funnel::capture {
namespace {

/// Each launch environment has cache lines of its own, since its counters are hot.
constexpr std::size_t kStride = 256;
constexpr std::size_t kMostSlots = 32;
constexpr std::size_t kBudget = 4 * kMiB;

}  // namespace

ReductionScratch::ReductionScratch(Port& port, std::size_t buffer_bytes) : port_{&port} {
  const std::size_t stride = (buffer_bytes + kStride - 1) / kStride * kStride;
  const std::size_t slots = std::clamp<std::size_t>(kBudget / stride, 1, kMostSlots);
  schedule::Device& device = port.target.device;
  block_ = device.memory.allocate(slots * (kStride + stride));

  auto upload = std::make_shared<memory::Transfer>();
  upload->device = block_.address;
  upload->snapshot.resize(slots * kStride);
  upload->host = HostRange::of(upload->snapshot);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    const abi::LaunchEnvironment environment{0, 0,
                                             block_.address + (slots * kStride) + (slot * stride)};
    std::memcpy(&upload->snapshot[slot * kStride], &environment, sizeof environment);
  }
  if ((upload->staging = device.staging.take(upload->host.size))) {
    upload->route = memory::Route::staged;
    std::ranges::copy(upload->snapshot, upload->staging.get());
  }
  last_users_.assign(slots, port.lane.enqueue(std::move(upload), {}));
}

ReductionScratch::~ReductionScratch() {
  Fence users;
  users.include(port_->lane.progress());
  port_->target.device.memory.release(block_, std::move(users));
}

CUdeviceptr ReductionScratch::take(schedule::Points& predecessors) {
  // Starting afresh on an idle lane gives a recurring burst the same slots, and so fewer patches.
  if (port_->lane.progress().retired == port_->lane.next()) next_ = 0;
  const std::size_t slot = next_++ % last_users_.size();
  predecessors.push_back(std::exchange(last_users_[slot], {&port_->lane, port_->lane.next()}));
  return block_.address + (slot * kStride);
}

}  // namespace funnel::capture
