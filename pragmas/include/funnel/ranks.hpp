// The processes that `mpirun` started together. Link the CMake target `Funnel::ranks`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

namespace funnel {

/// Values that can travel between processes as bytes.
template <typename Range>
concept Sendable = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                   std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

/// Make one in `main`. Without a launcher, or in a build without MPI, there is one rank and MPI is
/// never started. Every rank must make the same exchanges in the same order, one thread at a time.
class Ranks {
 public:
  /// The items from `begin` up to `end`.
  struct Share {
    std::size_t begin;
    std::size_t end;

    [[nodiscard]] std::size_t size() const { return end - begin; }
  };

  Ranks();
  /// Waits for the other ranks, unless an exception is passing: the launcher then ends them.
  ~Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }

  /// This rank's part of `count` items. The parts are in rank order, and differ by one at most.
  [[nodiscard]] Share share(std::size_t count) const {
    const auto start = [&](std::size_t r) {
      return count / size_ * r + std::min(r, count % size_);
    };
    return {start(rank_), start(rank_ + 1)};
  }

  /// All ranks' values, in rank order. Their counts may differ; the total must be under 2 GiB.
  template <Sendable Range>
  [[nodiscard]] auto all_gather(const Range& mine) const {
    return collect(mine, To::all);
  }

  /// The same on rank 0, and nothing on the others.
  template <Sendable Range>
  [[nodiscard]] auto gather(const Range& mine) const {
    return collect(mine, To::root);
  }

  void barrier() const;

  /// Ends every rank with `status`. Call it after reporting an error, since the others may be
  /// waiting for this one.
  [[noreturn]] void abort(int status) const;

 private:
  enum class To : bool { root, all };

  template <Sendable Range>
  auto collect(const Range& mine, To to) const {
    using Value = std::ranges::range_value_t<Range>;
    const auto bytes = std::as_bytes(std::span{mine});
    const std::vector<std::size_t> sizes = sizes_of_all(bytes.size());
    const std::size_t total = std::accumulate(sizes.begin(), sizes.end(), std::size_t{0});
    std::vector<Value> all(to == To::all || is_root() ? total / sizeof(Value) : 0);
    exchange(bytes, sizes, std::as_writable_bytes(std::span{all}), to);
    return all;
  }

  [[nodiscard]] std::vector<std::size_t> sizes_of_all(std::size_t mine) const;
  void exchange(std::span<const std::byte> mine, std::span<const std::size_t> sizes,
                std::span<std::byte> all, To to) const;

  std::size_t rank_ = 0;
  std::size_t size_ = 1;
  [[maybe_unused]] bool started_mpi_ = false;
};

}  // namespace funnel
