#include "process/output_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "support/error.hpp"

namespace funnel::process {
namespace {

std::string cannot_write(const OutputFile& file, int error) {
  return fmt::format("{}={} cannot be written: {}; name a file in a folder that you can write to",
                     file.setting, file.path, std::strerror(error));
}

}  // namespace

void OutputFile::check() const {
  if (path.empty()) return;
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
  std::ofstream file{path};
  content(file);
  if (!file.flush()) warn(cannot_write(*this, errno));
}

}  // namespace funnel::process
