#include "hooks/pass_through.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cerrno>

#include "order/early/callers.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"
#include "support/error.hpp"

// The hook has put its PassThrough in r11. This keeps the registers that carry integer arguments,
// and rax, which a variadic function reads.
asm(R"(
  .pushsection .text
  .globl pass_through
  .hidden pass_through
  .type pass_through, @function
pass_through:
  .cfi_startproc
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
  mov %rdi, %rdx
  mov %rsi, %rcx
  mov 56(%rsp), %rsi
  mov %r11, %rdi
  call prepare_to_pass_through
  mov %rax, %r11
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\register
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
  .size pass_through, . - pass_through
  .popsection
)");

namespace funnel {

extern "C" [[gnu::used]] Symbol prepare_to_pass_through(PassThrough& hook, HostAddress caller,
                                                        HookArguments arguments) {
  hook.before(caller, arguments);
  if (const Symbol next = hook.next.load(std::memory_order_relaxed)) [[likely]]
    return next;
  auto* next = dlsym(RTLD_NEXT, hook.name);
  if (next == nullptr) next = dlsym(RTLD_DEFAULT, hook.name);
  if (next == nullptr || object_range(next).begin == object_range(&hook).begin) {
    fatal(fmt::format("the program calls {}, which no loaded library defines", hook.name));
  }
  return hook.next = reinterpret_cast<Symbol>(next);
}

void find_next(PassThrough& hook) {
  if (auto* const next = dlsym(RTLD_NEXT, hook.name)) {
    hook.next = reinterpret_cast<Symbol>(next);
  } else {
    std::ignore = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
  }
}

void wait_for_early_work(HostAddress caller, HookArguments /*arguments*/) {
  Runtime* const runtime = process::runtime();
  if (runtime == nullptr) return;
  schedule::EarlyWork& work = runtime->platform.early_work;
  if (!work.point_of(work.mark()) || !order::is_called_by_program(caller)) return;
  const int error = errno;
  const InternalScope waiting;
  guarded([&work] { work.wait(); });
  errno = error;
}

}  // namespace funnel
