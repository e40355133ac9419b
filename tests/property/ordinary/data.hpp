// The data that ordinary programs work on. A bank is a set of arrays and objects that belongs to
// one thread at a time.
#pragma once

#include <array>

#include "common/arithmetic.hpp"

namespace funnel::property::ordinary {

struct ArrayKind {
  unsigned size;
  bool pinned = false;
};

/// The sizes lie on both sides of 16 KiB, 64 KiB and 256 KiB, where copies change their route.
/// Equal sizes make the pool swap their device blocks.
inline constexpr auto kArrayKinds = std::to_array<ArrayKind>(
    {{96}, {96}, {96}, {96, true}, {2}, {1500}, {5000}, {20'000}, {70'000}, {70'000, true}, {300}});
inline constexpr unsigned kArrays = kArrayKinds.size();
/// This array is the same host memory in every bank, so threads count its references at the same
/// time. It is only ever mapped whole, and never written.
inline constexpr unsigned kSharedArray = kArrays - 1;
/// An object is a struct that points to a section of an array. Each device has its own two.
inline constexpr unsigned kObjectsOnDevice = 2;
inline constexpr unsigned kObjects = kObjectsOnDevice * kMostDevices;
inline constexpr unsigned kBanks = 3;

/// The length of the arrays that kernels get from their caller's stack.
inline constexpr unsigned kTableSize = 8;
/// A rectangular copy sees its section as rows of this length, and leaves out their first word.
inline constexpr unsigned kRowSize = 4;

struct Section {
  static constexpr Section whole(unsigned array) { return {array, 0, kArrayKinds[array].size}; }

  [[nodiscard]] constexpr bool empty() const { return count == 0; }
  [[nodiscard]] constexpr unsigned end() const { return first + count; }
  [[nodiscard]] constexpr bool contains(Section other) const {
    return array == other.array && first <= other.first && other.end() <= end();
  }
  bool operator==(const Section&) const = default;

  unsigned array = 0;
  unsigned first = 0;
  unsigned count = 0;
};

constexpr Word first_word(unsigned bank, unsigned array, unsigned index) {
  return initial_word(array == kSharedArray ? array : (bank * kArrays) + array, index);
}

/// A copy that is still under way reaches the last words last, so this looks at those first.
inline std::uint64_t digest_from_end(std::span<const Word> words) {
  std::uint64_t hash = 0;
  for (std::size_t i = words.size(); i-- > 0;) hash = (hash ^ words[i]) * 0x100000001b3U;
  return hash;
}

/// Takes long, so that later work can overtake it if nothing orders the two.
constexpr Word churn(Word word, Word value) {
  for (unsigned i = 0; i < 20'000; ++i) word = blend(word, i, value);
  return word;
}

}  // namespace funnel::property::ordinary
