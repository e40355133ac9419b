// What the models and the real constructs share, so that both compute the same.
#pragma once

#include <cstdint>
#include <span>

namespace funnel::property {

using Word = std::uint32_t;

inline constexpr unsigned kMostDevices = 2;

/// No two of these commute, so tasks that run in the wrong order leave other words behind.
constexpr Word blend(Word old, Word input, Word value) {
  return ((((old << 5U) | (old >> 27U)) ^ input) * 0x9e3779b1U) + value + 1;
}

/// What the members of a set add, in any order.
constexpr Word term(Word input, Word value) { return blend(value, input, value); }

constexpr Word initial_word(unsigned buffer, unsigned index) { return blend(buffer, index, 7); }

inline std::uint64_t digest(std::span<const Word> words, Word seed) {
  std::uint64_t hash = seed;
  for (const Word word : words) hash = (hash ^ word) * 0x100000001b3U;
  return hash;
}

}  // namespace funnel::property
