#include "process/output_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "support/error.hpp"

namespace funnel::process {
namespace {

std::string cannot_write(const OutputFile& file, int error) {
  return fmt::format("{}={} cannot be written: {}; name a file in a folder that you can write to",
                     file.setting, file.path, std::generic_category().message(error));
}

/// Opening one of these again would overwrite what the program has printed.
std::FILE* stream_named(const std::string& path) {
  if (path == "-" || path == "/dev/stderr") return stderr;
  return path == "/dev/stdout" ? stdout : nullptr;
}

}  // namespace

void OutputFile::check() const {
  if (path.empty() || stream_named(path) != nullptr) return;
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw Error{cannot_write(*this, EISDIR)};
  const auto folder = std::filesystem::path{path}.parent_path() / ".";
  const bool exists = std::filesystem::exists(path, ignored);
  if (access(exists ? path.c_str() : folder.c_str(), W_OK) != 0) {
    throw Error{cannot_write(*this, errno)};
  }
}

void OutputFile::write(const std::function<void(std::ostream&)>& content) const {
  if (path.empty()) return;
  if (std::FILE* const stream = stream_named(path)) {
    // In one piece, and after the program's own output.
    std::ostringstream text;
    content(text);
    std::fflush(stdout);
    std::fputs(text.str().c_str(), stream);
    std::fflush(stream);
    return;
  }
  std::ofstream file{path};
  content(file);
  if (!file.flush()) warn(cannot_write(*this, errno));
}

}  // namespace funnel::process
