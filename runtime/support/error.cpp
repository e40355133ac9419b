#include "support/error.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "thread/state.hpp"

namespace funnel {
namespace {

constinit std::atomic<std::string (*)()> describe_suspects = nullptr;
constinit std::atomic<const ThreadState*> exiting_thread = nullptr;

}  // namespace

void claim_exit() noexcept { exiting_thread = &this_thread; }

void describe_suspects_with(std::string (*describe)()) noexcept { describe_suspects = describe; }

void warn(std::string_view message) noexcept {
  std::fprintf(stderr, "funnel: %.*s\n", static_cast<int>(message.size()), message.data());
}

void fatal(std::string_view message) noexcept {
  while (exiting_thread != nullptr && exiting_thread != &this_thread) pause();
  // A device fault shows on every thread at once. The first one reports it.
  static constinit std::atomic_flag reporting;
  while (reporting.test_and_set()) pause();
  this_thread.is_internal = true;
  std::fflush(stdout);
  std::fprintf(stderr, "funnel: error: %.*s\n", static_cast<int>(message.size()), message.data());
  // Flushing every stream takes each one's lock, which a thread blocked in a read never gives up.
  alarm(2);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

void broken_rule(const char* rule) noexcept {
  std::fprintf(stderr, "funnel: internal error: broke the rule that %s\n", rule);
  std::abort();
}

void fatal(const DriverError& error) noexcept {
  const auto describe = describe_suspects.load();
  fatal(describe != nullptr ? error.what() + describe() : error.what());
}

}  // namespace funnel
