// Child processes that cannot outstay a deadline, and the environment that they get.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace funnel::cli {

using Clock = std::chrono::steady_clock;
using Command = std::vector<std::string>;
/// Variables to set on top of this process's.
using Environment = std::map<std::string, std::string>;

/// A variable's value; empty if it is not set.
[[nodiscard]] std::string variable(const char* name);
void set_variables(const Environment& environment);

class Descriptor {
 public:
  /// Takes the result of a system call, and throws its errno with `what` if that is negative.
  Descriptor(int result, const std::string& what);
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() { close(); }

  [[nodiscard]] int number() const { return number_; }
  void close();

  /// Whether all of it was written.
  [[nodiscard]] bool write(std::string_view text) const;
  /// Reads from the current position to the end.
  [[nodiscard]] std::string read() const;

 private:
  int number_;
};

struct Pipe {
  [[nodiscard]] static Pipe open();

  Descriptor reader;
  Descriptor writer;
};

struct Ending {
  int status = -1;  ///< The exit status, or -1 if a signal ended it.
  int signal = 0;
  bool timed_out = false;

  [[nodiscard]] bool succeeded() const { return status == 0 && !timed_out; }
  [[nodiscard]] std::string describe() const;
  bool operator==(const Ending&) const = default;
};

/// What a forked child does. It returns the exit status.
using Body = std::function<int()>;

/// Replaces this process. Throws an Error with the shell's status if that fails.
[[noreturn]] void become(Command command);
[[nodiscard]] Body executing(Command command, Environment environment = {});

/// A forked process, which is ended with this object.
class Child {
 public:
  /// How long it has to end after each of SIGTERM and SIGKILL.
  static constexpr std::chrono::seconds kGrace{4};

  Child(const Body& body, const Descriptor& in, const Descriptor& out, const Descriptor& err);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { finish(Clock::now()); }

  /// Waits for its end, and brings that about at the deadline.
  Ending finish(Clock::time_point deadline);

 private:
  bool ends_by(Clock::time_point deadline);

  pid_t id_;
  std::optional<Ending> ending_;
};

struct Captured {
  Ending ending;
  std::string out;
  std::string err;
  double seconds = 0;

  /// How it ended, with the last thing that it said.
  [[nodiscard]] std::string complaint() const;
};

[[nodiscard]] Captured capture(const Body& body, Clock::duration limit,
                               std::string_view input = {});

}  // namespace funnel::cli
