#include "child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <utility>

#include "commands.hpp"
#include "text.hpp"

namespace funnel::cli {
namespace {

/// Files, unlike pipes, are not held up by a daemon that inherits them.
Descriptor memory_file() {
  Descriptor file{memfd_create("funnel", MFD_CLOEXEC), "a file in memory"};
  // Processes that write at the same time then need not rely on the offset that they share.
  fcntl(file.number(), F_SETFL, O_APPEND);
  return file;
}

int status_of(const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return static_cast<int>(Status::failure);
  }
}

}  // namespace

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

void set_variables(const Environment& environment) {
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
}

Descriptor::Descriptor(int result, const std::string& what) : number_{result} {
  if (result < 0) throw std::system_error{errno, std::generic_category(), what};
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}

void Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

bool Descriptor::write(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(number_, text.data(), text.size()));
    if (count < 0) return false;
    text.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

std::string Descriptor::read() const {
  std::string text;
  std::array<char, 1U << 16U> buffer{};
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(number_, buffer.data(), buffer.size()));
    if (count < 0) throw std::system_error{errno, std::generic_category()};
    if (count == 0) return text;
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
}

Pipe Pipe::open() {
  std::array ends{-1, -1};
  std::ignore = pipe2(ends.data(), O_CLOEXEC);
  return {{ends[0], "a pipe"}, {ends[1], "a pipe"}};
}

std::string Ending::describe() const {
  if (timed_out) return "timed out";
  return signal != 0 ? fmt::format("signal {} ({})", signal, strsignal(signal))
                     : fmt::format("exit status {}", status);
}

void become(Command command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (auto& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());

  const int error = errno;
  const bool missing = error == ENOENT || error == ENOTDIR;
  throw Error{missing ? Status::not_found : Status::not_executable,
              fmt::format("cannot run '{}': {}; {}", command.front(), std::strerror(error),
                          missing ? "give the path of a built program, such as ./a.out"
                                  : "it must be a program with permission to execute")};
}

Body executing(Command command, Environment environment) {
  return [command = std::move(command), environment = std::move(environment)]() -> int {
    set_variables(environment);
    become(command);
  };
}

Child::Child(const Body& body, const Descriptor& in, const Descriptor& out, const Descriptor& err)
    : id_{(std::fflush(nullptr), fork())} {
  if (id_ < 0) throw std::system_error{errno, std::generic_category(), "cannot start a process"};
  if (id_ > 0) return;
  dup2(in.number(), STDIN_FILENO);
  dup2(out.number(), STDOUT_FILENO);
  dup2(err.number(), STDERR_FILENO);
  const int status = status_of(body);
  std::fflush(nullptr);
  _exit(status);
}

bool Child::ends_by(Clock::time_point deadline) {
  while (!ending_) {
    int status = 0;
    const pid_t ended = waitpid(id_, &status, WNOHANG);
    if (ended < 0) {
      ending_ = Ending{};
    } else if (ended > 0) {
      ending_ = WIFEXITED(status) ? Ending{.status = WEXITSTATUS(status)}
                                  : Ending{.signal = WTERMSIG(status)};
    } else if (Clock::now() >= deadline) {
      return false;
    } else {
      usleep(1000);
    }
  }
  return true;
}

Ending Child::finish(Clock::time_point deadline) {
  if (ends_by(deadline)) return *ending_;
  // A launcher gets the chance to take its ranks with it.
  for (const int signal : {SIGTERM, SIGKILL}) {
    kill(id_, signal);
    if (ends_by(Clock::now() + kGrace)) break;
  }
  ending_ = Ending{.timed_out = true};
  return *ending_;
}

std::string Captured::complaint() const {
  const std::string said = last_line(err.empty() ? out : err);
  return said.empty() ? ending.describe() : fmt::format("{}: {}", ending.describe(), said);
}

Captured capture(const Body& body, Clock::duration limit, std::string_view input) {
  const Descriptor in = memory_file(), out = memory_file(), err = memory_file();
  if (!in.write(input)) throw std::system_error{errno, std::generic_category(), "a child's input"};
  lseek(in.number(), 0, SEEK_SET);
  // Where the caller has this ignored, children would vanish with their exit status.
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  const auto start = Clock::now();
  const Ending ending = Child{body, in, out, err}.finish(start + limit);
  const std::chrono::duration<double> time = Clock::now() - start;
  std::signal(SIGCHLD, on_child);
  lseek(out.number(), 0, SEEK_SET);
  lseek(err.number(), 0, SEEK_SET);
  return {ending, out.read(), err.read(), time.count()};
}

}  // namespace funnel::cli
