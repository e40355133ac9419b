// Writing a whole file at the end of a run. The runtime and the samples share this.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <concepts>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>

namespace funnel::process {

[[noreturn]] inline void refuse_file(const std::string& path, int error) {
  throw std::system_error{error, std::generic_category(), "cannot write '" + path + "'"};
}

/// Throws a `std::system_error` if the file could not be written later. It opens nothing, so a run
/// that fails leaves the file as it was, and a pipe's reader sees no early end.
inline void check_writable(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) refuse_file(path, EISDIR);
  const auto folder = std::filesystem::path{path}.parent_path() / ".";
  if (access(path.c_str(), W_OK) == 0) return;
  if (errno != ENOENT || path.empty() || access(folder.c_str(), W_OK) != 0) {
    refuse_file(path, errno);
  }
}

/// Calls `content` with the open file. Throws a `std::system_error` if not all of it arrives.
void write_file(const std::string& path, const std::invocable<std::ostream&> auto& content) {
  std::ofstream file{path, std::ios::binary};
  if (!file) refuse_file(path, errno);
  content(file);
  file.close();
  if (!file) refuse_file(path, errno);
}

inline void write_file(const std::string& path, const std::string& bytes) {
  write_file(path, [&](std::ostream& file) { file << bytes; });
}

}  // namespace funnel::process
