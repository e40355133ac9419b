#include "table.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "child.hpp"

namespace funnel::cli {

void print_table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  bool bold = isatty(STDOUT_FILENO) == 1 && variable("NO_COLOR").empty();
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    line.erase(line.find_last_not_of(' ') + 1);
    fmt::print("{}\n", std::exchange(bold, false) ? "\033[1m" + line + "\033[0m" : line);
  }
}

void print_json(const Json& json) {
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace funnel::cli
