// The command line and the exit status of the benchmark commands. They list their options as data,
// so that only one file has to compile CLI11.
#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cli/child.hpp"

namespace funnel::bench {

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Option {
  /// With its dashes. A name without them stands for the other arguments.
  std::string name;
  /// Where its value goes. A number must be above 0, and a path must not be empty.
  std::variant<bool*, int*, double*, std::string*, std::filesystem::path*,
               std::vector<std::string>*>
      value;
  std::string help;
  std::vector<std::string> choices{};
  int most = 1'000'000;
  /// An environment variable that can take its place.
  std::string variable{};
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::string footer{};

  /// Reads the options, which may be abbreviated, and calls `body`. Returns the exit status: 2 for
  /// wrong usage, and 1 if `body` throws or returns false.
  int run(int argc, char** argv, const std::function<bool()>& body) const;
};

/// The path of a file in this program's folder.
std::string beside(std::string_view name);

/// The same for a program, but it throws if that has not been built.
std::string built(std::string_view name);

}  // namespace funnel::bench
