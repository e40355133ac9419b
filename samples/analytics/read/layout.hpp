// Where the numbers are in a CSV file, judged by its first records.
#pragma once

#include "read/records.hpp"
#include "read/table.hpp"

namespace funnel::analytics {

struct Layout {
  /// The user's options, with the delimiter and the skipped lines settled.
  ReadOptions options;
  std::optional<Record> header{};
  /// Other records above this line are comments or titles.
  std::size_t first_row_line = 0;
  /// The first records, and the rows among them.
  std::vector<Record> records{}, rows{};
  /// For each column of the rows, whether it holds mostly text.
  std::vector<bool> is_text{};

  [[nodiscard]] std::size_t width() const { return is_text.size(); }
  /// False for a line such as "#7,1.5,2", which may as well be a row with a label.
  [[nodiscard]] bool is_comment(const Record& record) const;
};

/// Where two layouts are possible, it throws an InputError that names the option that decides.
[[nodiscard]] Layout find_layout(std::string_view text, ReadOptions options);

}  // namespace funnel::analytics
