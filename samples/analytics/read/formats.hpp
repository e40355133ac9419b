#pragma once

#include <memory>
#include <string_view>

#include "read/table.hpp"

namespace funnel::analytics {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The table points into `bytes` where it can, and then shares their `owner`.
[[nodiscard]] Table read_npy(std::string_view bytes, std::shared_ptr<const void> owner,
                             const ReadOptions& options, const Ranks& ranks);

/// `text` is in UTF-8, without a byte order mark.
[[nodiscard]] Table read_csv(std::string_view text, const ReadOptions& options, const Ranks& ranks);

}  // namespace funnel::analytics
