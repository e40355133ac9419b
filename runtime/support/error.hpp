// Errors and how they reach the user.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace funnel {

/// A failure whose message names the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A driver call failed. The cause may be any kernel that was in flight.
class DriverError : public Error {
 public:
  using Error::Error;
};

/// Names the function that says which work was in flight, for the report of a DriverError.
void describe_suspects_with(std::string (*describe)()) noexcept;

/// Prints one line on standard error.
void warn(std::string_view message) noexcept;

/// Prints the message and ends the process with a failing status. Exit handlers do not run: they
/// would wait for the work that has just failed.
[[noreturn]] void fatal(std::string_view message) noexcept;

[[noreturn]] void fatal(const DriverError& error) noexcept;

/// The calling thread is running the exit handlers, and its status stands. From now on an error on
/// another thread only stops that thread.
void claim_exit() noexcept;

/// Reports a fault in Funnel itself, and aborts so that a debugger or a sanitizer shows the stack.
[[noreturn]] void broken_rule(const char* rule) noexcept;

/// Runs `action` where no exception may escape: in a C entry point, or at the top of a thread.
template <typename Action, typename... Arguments>
decltype(auto) guarded(Action&& action, Arguments&&... arguments) noexcept {
  try {
    return std::forward<Action>(action)(std::forward<Arguments>(arguments)...);
  } catch (const DriverError& error) {
    fatal(error);
  } catch (const std::exception& error) {
    fatal(error.what());
  }
}

}  // namespace funnel
