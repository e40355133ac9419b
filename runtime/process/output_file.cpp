#include "process/output_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <sstream>
#include <system_error>

#include "process/exit_status.hpp"
#include "process/launcher.hpp"
#include "process/rank_turn.hpp"
#include "process/write_file.hpp"
#include "support/error.hpp"

namespace funnel::process {
namespace {

/// Opening one of these again would overwrite what the program has printed.
std::FILE* stream_named(const std::string& path) {
  if (path == "-" || path == "/dev/stderr") return stderr;
  return path == "/dev/stdout" ? stdout : nullptr;
}

/// Whether the ranks would overwrite each other there. A name such as /dev/fd/3 is an open stream,
/// even where that leads to a file.
bool is_plain_file(const std::string& path) {
  if (path.empty() || stream_named(path) != nullptr) return false;
  if (path.starts_with("/dev/fd/") || path.starts_with("/proc/")) return false;
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  return !std::filesystem::exists(status) || std::filesystem::is_regular_file(status);
}

}  // namespace

OutputFile::OutputFile(const char* setting, const std::string& name)
    : setting_{setting},
      path_{is_plain_file(name) ? file_of_rank(name, rank_among_several()).string() : name} {}

std::string OutputFile::cannot_write(int error) const {
  return fmt::format(
      "{}={} cannot be written: {}; name a file in a folder that you can write to, and that has "
      "room",
      setting_, path_, std::generic_category().message(error));
}

void OutputFile::check() const {
  if (path_.empty() || stream_named(path_) != nullptr) return;
  try {
    check_writable(path_);
  } catch (const std::system_error& error) {
    throw Error{cannot_write(error.code().value())};
  }
}

void OutputFile::write(const std::function<void(std::ostream&)>& content) const {
  if (path_.empty()) return;
  try {
    if (std::FILE* const stream = stream_named(path_)) {
      // In one piece, and after the program's own output.
      std::ostringstream text;
      content(text);
      std::fflush(stdout);
      const RankTurn turn{stream};
      if (std::fputs(text.str().c_str(), stream) == EOF || std::fflush(stream) != 0) {
        refuse_file(path_, errno);
      }
    } else {
      write_file(path_, content);
    }
  } catch (const std::system_error& error) {
    warn(fmt::format("error: {}", cannot_write(error.code().value())));
    fail_at_exit();
  }
}

}  // namespace funnel::process
