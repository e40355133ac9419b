#include "process/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <sstream>
#include <system_error>

#include "process/exit_status.hpp"
#include "process/launcher.hpp"
#include "process/write_file.hpp"
#include "support/backoff.hpp"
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

/// A launcher forwards each rank's output in pieces of 4 KiB. So a rank waits until no other on its
/// machine is writing, and keeps its turn until the launcher has read all that it wrote. Both waits
/// are bounded, since a mixed report is better than a job that hangs. Returns an `errno`, or 0.
int print_in_turn(const std::string& text, std::FILE* stream) {
  const auto print = [&] {
    return std::fputs(text.c_str(), stream) == EOF || std::fflush(stream) != 0 ? errno : 0;
  };
  // Every machine has a /tmp of its own, and a lock on it leaves no file behind.
  const int folder = rank_among_several() ? open("/tmp", O_RDONLY | O_CLOEXEC) : -1;
  if (folder < 0) return print();
  wait_at_most(std::chrono::seconds{5}, [&] { return flock(folder, LOCK_EX | LOCK_NB) == 0; });
  const int error = print();
  wait_at_most(std::chrono::milliseconds{500}, [&] {
    int unread = 0;
    return ioctl(fileno(stream), FIONREAD, &unread) != 0 || unread <= 0;
  });
  close(folder);
  return error;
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
      if (const int error = print_in_turn(text.str(), stream)) refuse_file(path_, error);
    } else {
      write_file(path_, content);
    }
  } catch (const std::system_error& error) {
    warn(fmt::format("error: {}", cannot_write(error.code().value())));
    fail_at_exit();
  }
}

}  // namespace funnel::process
