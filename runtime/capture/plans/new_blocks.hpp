// The device memory that a plan takes for one construct.
#pragma once

#include <boost/container/small_vector.hpp>

#include <cstddef>
#include <mutex>
#include <span>
#include <utility>

#include "capture/chain.hpp"
#include "capture/thread_device.hpp"

namespace funnel::capture {

/// A plan learns what it needs under the lock of the mappings. Growing the pool may wait for the
/// device, which no thread may do under that lock. So if the pool lacks a block, the plan lets go
/// of the lock, stocks the pool and starts again. Steps does call the driver under the lock, to ask
/// whether memory is pinned and at times to pin more staging buffers.
class NewBlocks {
 public:
  NewBlocks(const ThreadDevice& device, const Chain& chain, memory::Tenure tenure)
      : pool_{&device.target.device.memory}, heir_{device.heir_for(chain)}, tenure_{tenure} {}

  /// Takes all the blocks or none. Returns true if it has let go of the lock and stocked the pool,
  /// which it does only once.
  [[nodiscard]] bool must_restock(std::span<const std::size_t> sizes,
                                  std::unique_lock<SpinLock>& mappings_lock) {
    blocks_.resize(sizes.size());
    are_taken_ =
        sizes.empty() || pool_->take_all(sizes, heir_, {blocks_.data(), blocks_.size()}, tenure_);
    if (are_taken_ || std::exchange(has_stocked_, true)) return false;
    mappings_lock.unlock();
    pool_->stock(sizes, heir_, tenure_);
    schedule::discount_pause();
    return true;
  }

  [[nodiscard]] bool are_taken() const { return are_taken_; }
  [[nodiscard]] std::span<const memory::Block> all() const {
    return {blocks_.data(), blocks_.size()};
  }

 private:
  memory::Pool* pool_;
  const Progress* heir_;
  memory::Tenure tenure_;
  boost::container::small_vector<memory::Block, 4> blocks_;
  bool are_taken_ = false;
  bool has_stocked_ = false;
};

}  // namespace funnel::capture
