// Runs a program as a user would, and collects what it did.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <ostream>
#include <string>
#include <vector>

namespace funnel::test {

using Environment = std::map<std::string, std::string>;

struct Outcome {
  int status = -1;  ///< The exit status, or -1 if a signal ended the program.
  int signal = 0;
  bool timed_out = false;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Runs `command` with this process's environment, less its FUNNEL_ settings, plus `environment`.
Outcome run(const std::vector<std::string>& command, const Environment& environment = {},
            std::chrono::seconds limit = std::chrono::seconds{120});

/// The path of a program that was built beside this test.
std::string program(const std::string& name);

std::string read_file(const std::filesystem::path& path);

/// A fresh folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace funnel::test
