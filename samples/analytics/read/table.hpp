// A table of numbers, from a CSV or .npy file.
#pragma once

#include <cstddef>
#include <funnel/ranks.hpp>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.hpp"

namespace funnel::analytics {

/// A fault of the data or the options. The message has the place, the cause and the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ReadOptions {
  /// Names, or numbers from 1.
  std::vector<std::string> ignored_columns;
  /// These are for CSV. What is not given is taken from the file.
  std::optional<char> delimiter;
  std::optional<char> decimal_mark;
  std::optional<bool> has_header;
  std::optional<bool> has_comments;
  std::optional<bool> drops_summaries;
  std::size_t skipped_lines = 0;
};

struct Table {
  /// This rank's share.
  AnyRows rows;
  std::size_t total_rows = 0;
  /// A column without a name has its number in the file, from 1.
  std::vector<std::string> names;
  /// What the reader left out by itself.
  std::vector<std::string> notes;
  std::shared_ptr<const void> storage;

  /// Makes `values` the rows from `first` on. The names must be there.
  template <typename T>
  void own(std::vector<T> values, std::size_t first) {
    auto owned = std::make_shared<const std::vector<T>>(std::move(values));
    rows = Rows{owned->data(), owned->size() / names.size(), names.size(), first};
    storage = std::move(owned);
  }
};

/// If any rank fails, all throw the same InputError.
[[nodiscard]] Table read_table(const std::string& path, const ReadOptions& options,
                               const Ranks& ranks);

/// The table points into `bytes` where it can, and then shares their `owner`.
[[nodiscard]] Table read_npy(std::string_view bytes, std::shared_ptr<const void> owner,
                             const ReadOptions& options, const Ranks& ranks);

/// `text` is in UTF-8, without a byte order mark.
[[nodiscard]] Table read_csv(std::string_view text, const ReadOptions& options, const Ranks& ranks);

/// Whether the options leave each of these columns in.
[[nodiscard]] std::vector<bool> wanted_columns(const std::vector<std::string>& names,
                                               const ReadOptions& options);

}  // namespace funnel::analytics
