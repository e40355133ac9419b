// The pool's accounts: what it has from the driver, which blocks are in use, and what is reused.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/intrusive/list.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <atomic>
#include <chrono>
#include <compare>
#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "memory/block.hpp"
#include "support/ticks.hpp"

namespace funnel::memory {

/// Blocks of one class are interchangeable.
struct SizeClass {
  std::size_t capacity = 0;
  /// Whether its slabs may be larger than the driver's page, though they have several blocks.
  bool is_wide = false;

  auto operator<=>(const SizeClass&) const = default;
  friend std::size_t hash_value(SizeClass size_class) { return size_class.capacity; }
};

/// A slab is one allocation of the driver's, cut into equal blocks. It is unused while the program
/// holds none of them. An unused slab counts as reused if the program has lately come back for it,
/// or for one like it that the driver had been given back.
///
/// Only the functions that return byte counts may be called without the pool's lock.
class Slabs {
  struct Slab;

 public:
  /// An unused slab counts as reused for four times as long as the program has taken to come back
  /// for it, within these bounds.
  static constexpr std::chrono::milliseconds kShortestStay{20};
  static constexpr std::chrono::seconds kLongestStay{1};

  /// A block that is neither in use nor idle, because the caller has it.
  struct Held {
    CUdeviceptr address;
    Slab* slab;

    [[nodiscard]] SizeClass size_class() const { return slab->size_class; }
    [[nodiscard]] std::size_t capacity() const { return slab->size_class.capacity; }
  };

  using Clock = Ticks::time_point (*)();

  explicit Slabs(Clock clock) : clock_{clock} {}

  /// Returns the first block of the new slab. The others are idle.
  [[nodiscard]] Held add(CUdeviceptr base, SizeClass size_class, std::size_t blocks);

  [[nodiscard]] std::size_t idle_blocks(SizeClass size_class) const;
  /// Takes the lowest address, so that a loop gets the same blocks each time. There must be one.
  [[nodiscard]] Held take_idle(SizeClass size_class);
  void make_idle(Held block);

  [[nodiscard]] Block use(Held block, std::size_t size);
  [[nodiscard]] Held end_use(Block block);
  /// The block in use that holds this address.
  [[nodiscard]] std::optional<Block> find(CUdeviceptr address) const;

  /// Slabs that have been unused for too long no longer count as reused.
  void expire();

  /// The most that may stay of the slabs whose blocks are all idle.
  struct Budget {
    std::size_t not_reused = 0;
    std::size_t total = 0;
    /// A slab that has been unused for less than this stays in any case.
    Ticks::duration grace{};
  };
  /// Forgets the slabs that exceed the budget, and returns them for the caller to free. The reused
  /// ones stay first, and then those that were used last.
  [[nodiscard]] std::vector<Block> remove_beyond(Budget budget);
  /// Forgets the block's slab if it has no other. Returns whether it did.
  [[nodiscard]] bool remove_if_alone(Held block);

  [[nodiscard]] std::size_t idle_bytes() const { return idle_bytes_; }
  [[nodiscard]] std::size_t unused_bytes() const { return reused_.bytes + not_reused_.bytes; }
  [[nodiscard]] std::size_t bytes_not_reused() const { return not_reused_.bytes; }

 private:
  struct Slab : boost::intrusive::list_base_hook<> {
    CUdeviceptr base = 0;
    SizeClass size_class;
    /// What each block was asked for, while it is in use.
    boost::container::small_vector<std::optional<std::size_t>, 1> sizes;
    std::size_t in_use = 0;
    std::size_t idle = 0;
    bool has_been_used = false;
    Ticks::time_point unused_since;
    /// How long it counts as reused after that; zero if it does not.
    Ticks::duration stay{};

    [[nodiscard]] std::size_t bytes() const { return size_class.capacity * sizes.size(); }
    [[nodiscard]] std::size_t index_of(CUdeviceptr address) const {
      return (address - base) / size_class.capacity;
    }
    void note_return_after(Ticks::duration absence);
  };

  /// Unused slabs, with the latest last.
  struct Unused {
    boost::intrusive::list<Slab> slabs;
    std::atomic<std::size_t> bytes = 0;

    void add(Slab& slab);
    void remove(Slab& slab);
  };

  [[nodiscard]] Unused& list_of(const Slab& slab) {
    return slab.stay != Ticks::duration{} ? reused_ : not_reused_;
  }
  void forget(Slab& slab);

  Clock clock_;
  std::map<CUdeviceptr, Slab> all_;
  Unused reused_;
  Unused not_reused_;
  /// Each is a heap with the lowest address on top.
  boost::unordered_flat_map<SizeClass, std::vector<Held>> idle_;
  std::atomic<std::size_t> idle_bytes_ = 0;
  /// The capacities of slabs that have lately gone back to the driver, and when they were last
  /// used.
  std::multimap<std::size_t, Ticks::time_point> given_back_;
  Ticks::time_point swept_at_;
};

}  // namespace funnel::memory
