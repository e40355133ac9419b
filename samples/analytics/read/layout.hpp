// Where the numbers are in a CSV file, judged by its first records.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "read/records.hpp"
#include "read/table.hpp"

namespace funnel::analytics {

struct Layout {
  char delimiter = ',';
  std::size_t first_data_line = 1;
  bool has_header = false;
  /// These three have an entry for each column of the file.
  std::vector<std::string> names;
  /// A column of text, or of row numbers, is left out without being asked.
  std::vector<bool> is_read;
  std::vector<bool> is_text;
  std::vector<std::string> notes;
};

[[nodiscard]] Layout find_layout(std::string_view text, const ReadOptions& options);

}  // namespace funnel::analytics
