// Funnel's state in this process, from when the library is loaded.
#pragma once

#include <funnel/funnel.hpp>

#include <atomic>
#include <string_view>

#include "llvm/stock.hpp"
#include "process/settings.hpp"

namespace funnel {

struct Runtime;

namespace process {

/// What the hooks read on every call.
struct State {
  std::atomic<bool> initialised = false;
  /// Whether host tasks and waits concern Funnel: it can work here, and its mode is not `off`.
  std::atomic<bool> watching = false;
  /// The runtime, while target constructs go through it.
  std::atomic<Runtime*> active = nullptr;
};
extern constinit State state;

/// Reads the settings and finds LLVM's functions, once. Another library's constructor may call a
/// hook before Funnel's own constructor has run.
void initialise() noexcept;

/// LLVM's own functions. Every hook gets them here before it looks at anything else.
[[nodiscard]] inline const llvm::Functions& stock() {
  if (!state.initialised.load(std::memory_order_acquire)) [[unlikely]]
    initialise();
  return llvm::stock;
}

[[nodiscard]] inline bool watching() { return state.watching.load(std::memory_order_relaxed); }
[[nodiscard]] inline Runtime* active() { return state.active.load(std::memory_order_acquire); }

[[nodiscard]] const Settings& settings();
[[nodiscard]] Mode mode();
void set_mode(Mode mode);

/// False once Funnel has stood aside.
[[nodiscard]] bool usable();
/// Leaves everything to LLVM from here on, and says why in one line.
void stand_aside(std::string_view reason);

/// Null until device code has been registered, and in the child of a fork.
[[nodiscard]] Runtime* runtime();
void start(Runtime& runtime);

/// Whether this is the child of a process that had started CUDA, which it must not touch.
[[nodiscard]] bool is_forked_child();

}  // namespace process
}  // namespace funnel
