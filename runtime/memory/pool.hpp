// Device memory, reused in the order of the work that uses it.
#pragma once

#include <boost/container/small_vector.hpp>

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <span>
#include <utility>
#include <vector>

#include "driver/context.hpp"
#include "support/error.hpp"
#include "support/locks.hpp"
#include "support/progress.hpp"

namespace funnel::memory {

class OutOfDeviceMemory : public Error {
 public:
  using Error::Error;
};

struct Block {
  CUdeviceptr address = 0;
  /// The size that was asked for.
  std::size_t size = 0;

  [[nodiscard]] bool contains(CUdeviceptr other) const { return other - address < size; }
};

/// Queued work holds no reference to its memory, so a freed block waits behind a fence. Freeing to
/// the driver waits for the whole device and holds up every thread's launches meanwhile. So blocks
/// are kept, up to a share of its memory, and a far larger share while it is busy.
class Pool {
 public:
  /// `poll` makes the lanes notice what has finished, and `is_busy` says whether any has work left.
  Pool(const driver::Context& context, std::function<void()> poll, std::function<bool()> is_busy);
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// No queued work uses the block. If the device is full, waits for freed blocks, returns them all
  /// to the driver and tries again before it throws OutOfDeviceMemory.
  [[nodiscard]] Block allocate(std::size_t size);

  /// Fills `blocks` with blocks of these sizes, without a call of the driver or a wait. If one is
  /// not in stock it takes none, and returns false. Earlier work may still use those left to
  /// `heir`.
  [[nodiscard]] bool take_all(std::span<const std::size_t> sizes, const Progress* heir,
                              std::span<Block> blocks);
  /// Sees to it that `take_all` succeeds, as far as the blocks fit and no other thread takes them.
  void stock(std::span<const std::size_t> sizes, const Progress* heir = nullptr);

  [[nodiscard]] std::size_t idle_bytes() const { return idle_bytes_; }

  /// The block in use that holds this address.
  [[nodiscard]] std::optional<Block> find(CUdeviceptr address);

  /// The block can be used again once `users` has passed. The `heir` may take it sooner: that is a
  /// lane whose next blocking construct follows all of the block's users anyway.
  void release(Block block, Fence users, const Progress* heir = nullptr);

  /// Returns a block that no work uses to the driver.
  void discard(Block block);

  /// Whether `relieve` would have anything to do but poll.
  [[nodiscard]] bool needs_relief() const {
    return retiring_bytes_ > limit_ || idle_bytes_ > 2 * limit_;
  }
  /// Keeps the pool within its bounds. That may wait for the device, so hold no lock.
  void relieve();

 private:
  using Sizes = boost::container::small_vector<std::size_t, 4>;

  struct Retiring {
    CUdeviceptr address;
    std::size_t capacity;
    Fence users;
  };

  /// An heir takes the lowest address, so that a loop gets the same blocks each time.
  struct Bequest {
    const Progress* heir;
    std::size_t capacity;
    CUdeviceptr address;

    auto operator<=>(const Bequest&) const = default;
    [[nodiscard]] bool is_for(const Progress* lane, std::size_t size) const {
      return heir == lane && capacity == size;
    }
  };

  /// One allocation of the driver's, cut into equal blocks.
  struct Slab {
    std::size_t capacity;
    std::size_t blocks;
    std::size_t idle;
  };

  [[nodiscard]] std::optional<Block> try_allocate(std::size_t size);
  [[nodiscard]] std::optional<CUdeviceptr> allocate_when_full(std::size_t capacity);
  [[nodiscard]] std::size_t blocks_to_add(std::size_t capacity);
  /// Returns the first of the new blocks. The others are idle.
  [[nodiscard]] std::optional<CUdeviceptr> grow(std::size_t capacity, std::size_t blocks);
  [[nodiscard]] Slab& slab_of(CUdeviceptr address);
  void add_idle(CUdeviceptr address);
  void collect();
  /// The sizes for which no block would be left. It needs the lock.
  [[nodiscard]] Sizes missing(std::span<const std::size_t> sizes, const Progress* heir) const;
  /// It needs the lock, and a block that is in stock.
  [[nodiscard]] CUdeviceptr take(std::size_t capacity, const Progress* heir);
  [[nodiscard]] std::optional<CUdeviceptr> take_idle(std::size_t capacity);
  void trim(std::size_t kept_bytes);

  const driver::Context* context_;
  std::function<void()> poll_;
  std::function<bool()> is_busy_;
  std::size_t limit_;

  /// Shared by the threads that hold blocks only to stock them.
  std::shared_mutex stocking_;
  SpinLock lock_{LockLevel::pool};
  std::map<CUdeviceptr, std::size_t> in_use_;
  std::vector<Retiring> retiring_;
  /// The retiring blocks that have an heir.
  std::map<Bequest, Fence> bequests_;
  /// By capacity.
  std::set<std::pair<std::size_t, CUdeviceptr>> idle_;
  std::map<CUdeviceptr, Slab> slabs_;
  std::atomic<std::size_t> releases_since_poll_ = 0;
  std::atomic<std::size_t> retiring_bytes_ = 0;
  std::atomic<std::size_t> idle_bytes_ = 0;
};

}  // namespace funnel::memory
