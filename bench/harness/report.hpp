// The results of every benchmark command are tables. They are printed as they come, and written as
// JSON at the end; docs/experiments.md has the format.
#pragma once

#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace funnel::bench {

using Json = nlohmann::ordered_json;

inline Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

struct Column {
  std::string heading;
  /// For fmt, such as "{:.1f}%". Without one, a real number gets about three significant digits.
  const char* format = nullptr;
};

/// A cell for each column: a number, a text, or null for a blank.
using Cells = std::vector<Json>;

struct Table {
  std::string title;
  std::vector<Column> columns;
  std::vector<Cells> rows{};
};

/// About three significant digits, without an exponent in the usual range.
std::string rounded(double value);

inline constexpr const char* kJsonHelp =
    "Also write JSON to this file; with '-' the tables go to stderr";

class Report {
 public:
  /// The JSON goes to this file, if one is named. With "-" it goes to stdout, and the text to
  /// stderr. This throws if the file cannot be written, but leaves its content until `write`.
  explicit Report(std::string json_file);

  /// Prints the text or, in its place, the JSON.
  static Report on_stdout(bool as_json);

  void say(const std::string& line) const;
  void show(const Table& table);

  /// `details` is an object with the keys that only this command has.
  void write(const std::string& device, const std::string& driver, bool succeeded,
             const Json& details);

  /// Has a further `write` go to this file.
  void redirect(std::string json_file);

 private:
  void check_file() const;

  std::string json_file_;
  std::ofstream file_;
  std::FILE* text_;
  Json tables_ = Json::array();
};

}  // namespace funnel::bench
