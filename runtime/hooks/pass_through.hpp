// Hooks that do something first, and then jump to the function that they stand in for.
#pragma once

#include <atomic>

#include "support/bytes.hpp"
#include "support/loaded_object.hpp"

namespace funnel {

/// The first two arguments of a hooked call, as they are in their registers.
struct HookArguments {
  HostAddress first;
  HostAddress second;
};

/// The jump leaves the arguments and the return address as they were. So one piece of code serves
/// every signature without floating-point parameters, and dlopen still sees who called it.
struct PassThrough {
  const char* name;
  /// `caller` is the return address.
  void (*before)(HostAddress caller, HookArguments arguments);
  /// If it is null at the first call, it becomes the next definition of `name`.
  std::atomic<Symbol> next = nullptr;
};

/// Sets `hook.next`, if a library that is loaded now defines the function.
void find_next(PassThrough& hook);

/// Waits for work that has returned early, if the call is the program's.
void wait_for_early_work(HostAddress caller, HookArguments arguments);
/// The same, and the report counts the wait.
void wait_before_clock(HostAddress caller, HookArguments arguments);

}  // namespace funnel

// The instructions of a hook. The first marks it as a place that an indirect call may reach.
#ifdef __aarch64__
#define FUNNEL_HOOK_CODE(hook) \
  "bti c\n adrp x9, " #hook "\n add x9, x9, :lo12:" #hook "\n b pass_through\n"
#else
#define FUNNEL_HOOK_CODE(hook) "endbr64\n lea " #hook "(%rip), %r11\n jmp pass_through\n"
#endif

/// Defines the function `symbol`, and a PassThrough for it that is named `hook_<symbol>`.
#define FUNNEL_PASS_THROUGH_AS(symbol, name, before)                         \
  extern "C" {                                                               \
  [[gnu::used]] constinit ::funnel::PassThrough hook_##symbol{name, before}; \
  }                                                                          \
  asm(".pushsection .text\n"                                                 \
      ".p2align 2\n"                                                         \
      ".globl " #symbol                                                      \
      "\n"                                                                   \
      ".type " #symbol ", @function\n" #symbol                               \
      ":\n"                                                                  \
      ".cfi_startproc\n" FUNNEL_HOOK_CODE(hook_##symbol)                     \
      ".cfi_endproc\n"                                                       \
      ".size " #symbol ", . - " #symbol                                      \
      "\n"                                                                   \
      ".popsection")

/// A hook that is exported finds its function when Funnel is loaded. At the first call, dlsym would
/// clear the program's `dlerror`, and would wait for any thread that is in dlopen.
#define FUNNEL_PASS_THROUGH(symbol, before)                                              \
  FUNNEL_PASS_THROUGH_AS(symbol, #symbol, before);                                       \
  namespace {                                                                            \
  [[gnu::constructor]] void find_next_##symbol() { ::funnel::find_next(hook_##symbol); } \
  }                                                                                      \
  static_assert(true)
