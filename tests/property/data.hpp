// The buffers that task programs work on.
#pragma once

#include <array>

#include "common/arithmetic.hpp"

namespace funnel::property {

/// Each issuing thread owns a bank of buffers: small ones, a pinned one, one of several pages and
/// one that is too large for a staging buffer. Equal sizes make the pool swap their device blocks.
inline constexpr std::array<unsigned, 6> kBankSizes{96, 96, 96, 96, 1500, 70'000};
inline constexpr unsigned kBankSize = kBankSizes.size();
inline constexpr unsigned kPinnedInBank = 3;
inline constexpr unsigned kBanks = 4;
/// All threads map this one at once, and none writes it.
inline constexpr unsigned kSharedBuffer = kBanks * kBankSize;
inline constexpr unsigned kBuffers = kSharedBuffer + 1;

constexpr unsigned size_of(unsigned buffer) { return kBankSizes[buffer % kBankSize]; }

/// One copy of a buffer, on the host or on a device. Each has dependences of its own.
struct Place {
  static constexpr unsigned kSides = 1 + kMostDevices;
  static constexpr unsigned kCount = kBuffers * kSides;

  static constexpr Place on_host(unsigned buffer) { return {buffer * kSides}; }
  static constexpr Place on(unsigned device, unsigned buffer) {
    return {(buffer * kSides) + 1 + device};
  }

  [[nodiscard]] constexpr unsigned buffer() const { return index / kSides; }
  [[nodiscard]] constexpr bool is_host() const { return index % kSides == 0; }
  [[nodiscard]] constexpr unsigned device() const { return (index % kSides) - 1; }

  unsigned index;
};

/// The lengths of firstprivate arrays. libomptarget packs the short one and not the long one.
inline constexpr unsigned kShortTable = 8;
inline constexpr unsigned kLongTable = 1200;
/// The target tasks of one task reduction.
inline constexpr unsigned kReductionParts = 3;

}  // namespace funnel::property
