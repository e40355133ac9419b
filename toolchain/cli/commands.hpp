// The subcommands of `funnel`. Each has its own file, and adds itself to the command line.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace funnel::cli {

/// Exit statuses, as env(1) and the shells use them. `negative` is an answer, not an error.
enum class Status : int {
  negative = 1,
  usage = 2,
  failure = 125,
  not_executable = 126,
  not_found = 127
};

/// Ends the command with a message and a status.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error{message}, status_{status} {}
  [[nodiscard]] Status status() const noexcept { return status_; }

 private:
  Status status_;
};

/// All that `main` was given.
using CommandLine = std::span<char* const>;

/// The program and its arguments: what `command` has left over, and then the line from its "--" on.
[[nodiscard]] std::vector<std::string> program_and_arguments(const CLI::App& command,
                                                             CommandLine line);

void add_run(CLI::App& app, CommandLine line);
void add_compare(CLI::App& app, CommandLine line);
void add_doctor(CLI::App& app, CommandLine line);
void add_fit(CLI::App& app);

}  // namespace funnel::cli
