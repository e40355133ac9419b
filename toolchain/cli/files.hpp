// Reading and finding files, and a place for short-lived ones.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "commands.hpp"

namespace funnel::cli {

namespace fs = std::filesystem;

[[nodiscard]] Error unreadable(const fs::path& file, const std::string& cause);

/// The file may be a pipe. This throws an Error that names the file and the cause.
[[nodiscard]] std::string contents_of(const fs::path& file);

/// The file that a shell would run for this name.
[[nodiscard]] std::optional<fs::path> find_program(const std::string& name);

/// A fresh folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace funnel::cli
