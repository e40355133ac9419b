// The block in which a sequence of one thread's constructs keep their small temporaries.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <optional>
#include <utility>

#include "capture/chain.hpp"
#include "capture/thread_device.hpp"
#include "memory/block.hpp"

namespace funnel::capture {

/// A construct that follows all of the block's earlier users may use any part of it.
/// While the last upload to the block has not gone to the device, the next construct takes the next
/// part, and adds its bytes to that upload. A run of kernels with closures then needs one upload
/// for many kernels.
class SmallTemporaries {
 public:
  static constexpr std::size_t kSize = schedule::InlineUpload::kLargest;

  explicit SmallTemporaries(ThreadDevice& device) : device_{&device} {}
  ~SmallTemporaries() {
    if (!has_block()) return;
    Fence users;
    users.include(device_->lane.progress());
    device_->target.device.memory.release(block_, std::move(users));
  }
  SmallTemporaries(const SmallTemporaries&) = delete;
  SmallTemporaries& operator=(const SmallTemporaries&) = delete;

  /// The alignment that data of this size may need. The driver's blocks have no more than 256.
  [[nodiscard]] static std::size_t aligned(std::size_t offset, std::size_t size) {
    const std::size_t alignment = std::bit_ceil(std::min<std::size_t>(size, 256));
    return (offset + alignment - 1) / alignment * alignment;
  }

  /// One block serves either blocking constructs, each of which follows the one before, or tasks.
  [[nodiscard]] bool can_serve(const Chain& chain) const {
    return chain.is_blocking() || !last_user_ || schedule::has_retired(*last_user_) ||
           std::ranges::find(chain.tail, *last_user_) != chain.tail.end();
  }
  /// Call with the last command of each construct that it has served.
  void is_used_until(schedule::Point end) { last_user_ = end; }

  [[nodiscard]] bool has_block() const { return block_.size != 0; }
  void keep(memory::Block block) { block_ = block; }

  [[nodiscard]] memory::Block take(std::size_t size) {
    std::size_t offset = aligned(used_, size);
    if (offset + size > kSize || !upload_ || !device_->lane.can_extend_upload(*upload_)) {
      offset = 0;
      upload_.reset();
    }
    used_ = offset + size;
    return {block_.address + offset, size};
  }

  /// The upload that may fill the part that was taken last.
  [[nodiscard]] std::optional<Serial> upload() const { return upload_; }
  /// Call if that part has got an upload of its own.
  void note_upload(Serial upload) { upload_ = upload; }

 private:
  ThreadDevice* device_;
  memory::Block block_;
  std::size_t used_ = 0;
  std::optional<Serial> upload_;
  std::optional<schedule::Point> last_user_;
};

}  // namespace funnel::capture
