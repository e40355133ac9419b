#include "report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <system_error>

namespace funnel::bench {
namespace {

std::string text_of(const Json& cell, const Column& column) {
  if (cell.is_null()) return "";
  if (cell.is_string()) return cell;
  if (column.format != nullptr) return fmt::format(fmt::runtime(column.format), cell.get<double>());
  return cell.is_number_float() ? rounded(cell) : cell.dump();
}

/// The headings, and then the rows. A column with numbers is aligned right.
std::vector<std::string> aligned(const Table& table) {
  std::vector<std::string> lines(table.rows.size() + 1);
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    std::vector texts{table.columns[i].heading};
    bool has_numbers = table.columns[i].format != nullptr;
    for (const Cells& row : table.rows) {
      texts.push_back(text_of(row.at(i), table.columns[i]));
      has_numbers |= row[i].is_number();
    }
    const std::size_t width = std::ranges::max(texts, {}, &std::string::size).size();
    for (std::size_t k = 0; k < lines.size() && width > 0; ++k) {
      lines[k] += fmt::format(fmt::runtime(has_numbers ? "{:>{}}  " : "{:<{}}  "), texts[k], width);
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  std::erase(lines, "");
  return lines;
}

}  // namespace

std::string rounded(double value) {
  const double size = std::abs(value);
  if (size >= 1e7 || size < 1e-4) return fmt::format("{:.3g}", value);
  return fmt::format("{:.{}f}", value, std::max(0, 2 - static_cast<int>(std::floor(log10(size)))));
}

Report::Report(std::string json_file) : text_{json_file == "-" ? stderr : stdout} {
  redirect(std::move(json_file));
}

Report Report::on_stdout(bool as_json) {
  Report report{as_json ? "-" : ""};
  if (as_json) report.text_ = nullptr;
  return report;
}

void Report::redirect(std::string json_file) {
  json_file_ = std::move(json_file);
  if (json_file_.empty() || json_file_ == "-") return;
  file_ = std::ofstream{json_file_, std::ios::app};
  check_file();
}

void Report::check_file() const {
  if (!file_) throw std::system_error{errno, std::generic_category(), "cannot write " + json_file_};
}

void Report::say(const std::string& line) const {
  if (text_ == nullptr) return;
  // A failure shows in the exit status, and must not keep the JSON from being written.
  std::fprintf(text_, "%s\n", line.c_str());
  std::fflush(text_);
}

void Report::show(const Table& table) {
  say(table.title.empty() ? "" : "\n" + table.title);
  for (const std::string& line : aligned(table)) say(line);
  Json headings = Json::array();
  for (const Column& column : table.columns) headings.push_back(column.heading);
  tables_.push_back({{"title", table.title}, {"columns", headings}, {"rows", table.rows}});
}

void Report::write(const std::string& device, const std::string& driver, bool succeeded,
                   const Json& details) {
  if (json_file_.empty()) return;
  Json json{{"device", device}, {"driver", driver}};
  json.update(details);
  json["succeeded"] = succeeded;
  json["tables"] = tables_;
  const std::string text = json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
  if (json_file_ == "-") {
    std::cout << text << std::flush;
    return;
  }
  if (std::filesystem::is_regular_file(json_file_)) std::filesystem::resize_file(json_file_, 0);
  file_ << text;
  file_.close();
  check_file();
}

}  // namespace funnel::bench
