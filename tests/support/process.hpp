// Runs a program as a user would, and collects what it did.
#pragma once

#include <ostream>

#include "cli/child.hpp"
#include "cli/files.hpp"

namespace funnel::test {

using cli::Environment;
using cli::TemporaryFolder;

struct Outcome : cli::Ending {
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Runs `command` with this process's environment, less its FUNNEL_ settings, plus `environment`.
/// Throws a std::system_error if there is no such program.
Outcome run(const std::vector<std::string>& command, const Environment& environment = {},
            std::chrono::seconds limit = std::chrono::seconds{120});

/// The path of a program that was built beside this test.
std::string program(const std::string& name);

std::string read_file(const std::filesystem::path& path);

}  // namespace funnel::test
