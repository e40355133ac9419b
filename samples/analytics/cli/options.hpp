// A table of long options, which getopt_long parses and --help prints.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace funnel::analytics {

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Options {
 public:
  using Take = std::function<void(const std::string& value)>;

  /// An option without a `placeholder` takes no value.
  void add(std::string name, std::string placeholder, std::string help, Take take);
  void add_flag(std::string name, std::string help, bool& is_set);
  void add_count(const std::string& name, std::string help, std::size_t& value, std::size_t least);
  void add_choice(const std::string& name, const std::vector<std::string>& words, std::string help,
                  const std::function<void(std::size_t index)>& choose);

  /// Returns the arguments that are no options.
  [[nodiscard]] std::vector<std::string> parse(int argc, char** argv) const;
  [[nodiscard]] std::string help() const;

 private:
  struct Entry {
    std::string name;
    std::string placeholder;
    std::string help;
    Take take;
  };

  std::vector<Entry> entries_;
};

}  // namespace funnel::analytics
