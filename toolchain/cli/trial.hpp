// One run of a program under Funnel, in a given mode.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "child.hpp"

namespace funnel::cli {

/// Stock LLVM is first, as what the others are held against.
inline constexpr std::array kModes{"off", "per-thread", "master-only"};

struct Trial : Captured {
  /// From the runtime's statistics, summed over its ranks. A program that crashes leaves none.
  std::string driver = "none";
  std::string device{};
  std::uint64_t tasks = 0;
  std::uint64_t blocking_constructs = 0;
};

/// `environment` must hold preloading().
[[nodiscard]] Trial try_mode(const char* mode, const Command& command, Environment environment,
                             Clock::duration limit, std::string_view input = {});

}  // namespace funnel::cli
