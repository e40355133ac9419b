// Device memory, reused in the order of the work that uses it.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <shared_mutex>
#include <span>
#include <utility>
#include <vector>

#include "driver/context.hpp"
#include "memory/block.hpp"
#include "memory/slabs.hpp"
#include "support/error.hpp"
#include "support/locks.hpp"
#include "support/progress.hpp"

namespace funnel::memory {

class OutOfDeviceMemory : public Error {
 public:
  using Error::Error;
};

/// What is known about a block that is being freed.
struct Freeing {
  /// A lane whose next blocking construct follows all of the block's users. It may take the block
  /// before they have finished.
  const Progress* heir = nullptr;
  /// Whether the program takes the block to be free as soon as its call returns.
  bool is_blocking = false;
  /// Whether the program can have learned the block's address, as it can that of mapped data.
  bool is_visible = false;
};

/// How long a new block will be in use.
enum class Tenure : std::uint8_t {
  /// The program may keep it for as long as it likes.
  open,
  /// It is released as soon as one task has been queued.
  one_task
};

/// Queued work holds no reference to its memory, so a freed block waits behind a fence. Freeing to
/// the driver waits for the whole device and holds up every thread's launches meanwhile. So the
/// pool keeps a small allowance, and beyond that what the program has lately reused. Both are
/// bounded by shares of the memory that is free.
///
/// Any thread may call any function. Those that may wait for the device say so, and their caller
/// must not hold the lock of the mappings.
class Pool {
 public:
  /// libomptarget keeps freed blocks up to this size. It gives larger ones to the driver at once.
  static constexpr std::size_t kLargestKeptByStock = 8 * kKiB;

  /// What the pool needs from the layer above.
  struct Lanes {
    /// Makes them notice what has finished.
    std::function<void()> poll;
    /// Whether any has work left.
    std::function<bool()> are_busy;
    /// Has `tend` called now and then, for as long as `has_surplus`.
    std::function<void()> ask_for_tending;
  };

  Pool(const driver::Context& context, Lanes lanes, Slabs::Clock clock = Ticks::now);
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// No queued work uses the block. If the device is full, waits for freed blocks, returns them all
  /// to the driver and tries again before it throws OutOfDeviceMemory.
  [[nodiscard]] Block allocate(std::size_t size);
  /// The same without rounding up, so that the driver and its tools know where the block ends.
  [[nodiscard]] Block allocate_exactly(std::size_t size);

  /// Fills `blocks` with blocks of these sizes, without a call of the driver or a wait. If one is
  /// not in stock it takes none, and returns false. Earlier work may still use those left to
  /// `heir`.
  [[nodiscard]] bool take_all(std::span<const std::size_t> sizes, const Progress* heir,
                              std::span<Block> blocks, Tenure tenure = Tenure::open);
  /// Sees to it that `take_all` succeeds, as far as the blocks fit and no other thread takes them.
  /// It may wait for the device.
  void stock(std::span<const std::size_t> sizes, const Progress* heir = nullptr,
             Tenure tenure = Tenure::open);

  [[nodiscard]] std::size_t idle_bytes() const { return slabs_.idle_bytes(); }

  /// The block in use that holds this address.
  [[nodiscard]] std::optional<Block> find(CUdeviceptr address);

  /// The block can be used again once `users` has passed.
  void release(Block block, Fence users, Freeing freeing = {});
  /// Returns a block that no work of Funnel's uses to the driver, which waits for the device.
  void discard(Block block);

  /// Whether other CUDA code in the process shares the device. Its kernels may still be using a
  /// visible block that is freed, and it may want any free memory at any time.
  void set_shared(bool is_shared);

  /// Call before queueing work that takes memory. It bounds what has been freed but is still in
  /// flight, and may wait for the device.
  void limit_in_flight();

  /// Whether the pool holds more than it may once the program has waited.
  [[nodiscard]] bool needs_relief();
  /// Call when the program has waited. It gives back what the pool may not keep, and may wait for
  /// the device.
  void relieve();

  /// Whether the pool holds more than its allowance, and may give that back in the background.
  [[nodiscard]] bool has_surplus() const {
    return slabs_.unused_bytes() > allowance() && !is_shared_;
  }
  /// Gives back what is no longer reused, unless the device is busy.
  void tend();
  /// Gives back all but the allowance, unless the device is busy.
  void shed_surplus();
  /// Gives back all that it can, after a wait for the device. Returns whether there was anything.
  bool make_room();

 private:
  using Held = Slabs::Held;

  struct Retiring {
    Held block;
    Fence users;
    bool is_blocking;
  };

  [[nodiscard]] Block allocate(std::size_t size, SizeClass size_class, std::size_t largest_slab);
  [[nodiscard]] std::optional<Held> obtain(SizeClass size_class, std::size_t largest_slab);
  [[nodiscard]] std::optional<Held> obtain_when_full(SizeClass size_class);
  [[nodiscard]] std::optional<Held> take_idle(SizeClass size_class);
  [[nodiscard]] std::size_t blocks_to_add(SizeClass size_class, std::size_t largest_slab);
  [[nodiscard]] std::optional<Held> grow(SizeClass size_class, std::size_t blocks);

  // These need the lock.

  void retire(Retiring retiring, const Progress* heir);
  /// Makes the blocks idle whose users have finished.
  void collect();
  [[nodiscard]] bool has_in_stock(std::span<const std::size_t> sizes, const Progress* heir,
                                  Tenure tenure) const;
  /// The block must be in stock.
  [[nodiscard]] Held take(SizeClass size_class, const Progress* heir);

  /// The memory that others could have if the pool kept nothing.
  [[nodiscard]] std::size_t room() const { return free_bytes_ + slabs_.unused_bytes(); }
  /// How much may be kept although it is not being reused, and how much in all.
  [[nodiscard]] std::size_t allowance() const;
  [[nodiscard]] std::size_t bound() const;
  [[nodiscard]] bool is_over_bounds();
  [[nodiscard]] bool must_end_quarantine() const;
  void end_quarantine();
  /// Returns whether it has given anything back.
  bool trim(Slabs::Budget budget);

  const driver::Context* context_;
  Lanes lanes_;
  Slabs::Clock clock_;
  std::size_t most_in_flight_;

  /// Shared by the threads that hold blocks only to stock them.
  std::shared_mutex stocking_;
  SpinLock lock_{LockLevel::pool};
  Slabs slabs_;
  std::vector<Retiring> retiring_;
  /// The retiring blocks that have an heir, by heir and class. Each is a heap with the lowest
  /// address on top.
  boost::unordered_flat_map<std::pair<const Progress*, SizeClass>, std::vector<Retiring>> bequests_;
  /// These two count the bequests too.
  std::size_t retiring_blocks_ = 0;
  std::atomic<std::size_t> retiring_bytes_ = 0;
  /// The part of those that blocking calls have freed.
  std::atomic<std::size_t> overdue_bytes_ = 0;
  std::atomic<std::size_t> releases_since_poll_ = 0;

  /// Blocks that other CUDA code may be using. They retire after a wait for the whole device.
  std::vector<Retiring> quarantine_;
  /// How many have left it so far.
  std::uint64_t cleared_ = 0;
  std::atomic<std::size_t> quarantined_bytes_ = 0;
  /// Whether one of them is so large that stock would have waited for the device.
  std::atomic<bool> has_large_in_quarantine_ = false;

  std::atomic<bool> is_shared_ = false;
  /// What the driver had free when the pool last asked, and what has changed hands since.
  std::atomic<std::size_t> free_bytes_ = 0;
  /// Asking is slow, so the pool asks again when it has grown by this much.
  std::size_t growth_until_asking_ = 0;
  /// These have slabs that the pool has forgotten, and that the driver has yet to get back.
  std::atomic<unsigned> trims_under_way_ = 0;
  std::atomic<Ticks::time_point> expired_at_{};
};

}  // namespace funnel::memory
