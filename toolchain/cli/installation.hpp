// Where Funnel's parts are, which is always relative to this program, and how one is preloaded.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "child.hpp"

namespace funnel::cli {

namespace fs = std::filesystem;

/// Takes a path under the prefix, such as "lib/libfunnel.so".
[[nodiscard]] fs::path installed(const fs::path& part);

/// The variables that put Funnel into a program.
[[nodiscard]] Environment preloading();

/// The file that a shell would run for this name.
[[nodiscard]] std::optional<fs::path> find_program(const std::string& name);

/// Throws an Error that names the file and the cause.
[[nodiscard]] std::string contents_of(const fs::path& file);

}  // namespace funnel::cli
