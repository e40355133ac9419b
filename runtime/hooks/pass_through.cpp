#include "hooks/pass_through.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cerrno>

#include "observe/journal.hpp"
#include "order/early/callers.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"
#include "support/error.hpp"

#ifdef __aarch64__
// The hook has put its PassThrough in x9. This keeps the registers that carry integer arguments,
// and x8, which may point to the result. A guarded function accepts a jump only through x16 or x17.
asm(R"(
  .pushsection .text
  .p2align 2
  .globl pass_through
  .hidden pass_through
  .type pass_through, @function
pass_through:
  .cfi_startproc
  stp x29, x30, [sp, #-96]!
  .cfi_def_cfa_offset 96
  .cfi_offset x29, -96
  .cfi_offset x30, -88
  mov x29, sp
  stp x0, x1, [sp, #16]
  stp x2, x3, [sp, #32]
  stp x4, x5, [sp, #48]
  stp x6, x7, [sp, #64]
  str x8, [sp, #80]
  mov x2, x0
  mov x3, x1
  mov x1, x30
  mov x0, x9
  bl prepare_to_pass_through
  mov x16, x0
  ldr x8, [sp, #80]
  ldp x6, x7, [sp, #64]
  ldp x4, x5, [sp, #48]
  ldp x2, x3, [sp, #32]
  ldp x0, x1, [sp, #16]
  ldp x29, x30, [sp], #96
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  br x16
  .cfi_endproc
  .size pass_through, . - pass_through
  .popsection
)");
#else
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
#endif

namespace funnel {

extern "C" [[gnu::used]] Symbol prepare_to_pass_through(PassThrough& hook, HostAddress caller,
                                                        HookArguments arguments) {
  hook.before(caller, arguments);
  if (const Symbol next = hook.next.load(std::memory_order_acquire)) [[likely]]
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

namespace {

enum class Asker : bool { other, clock };

void wait_for_early_work(HostAddress caller, Asker asker) {
  Runtime* const runtime = process::runtime();
  if (runtime == nullptr) return;
  schedule::EarlyWork& work = runtime->platform.early_work;
  const auto program = work.point_of(work.mark()) ? order::caller_in_program(caller) : std::nullopt;
  if (!program) return;
  const int error = errno;
  const InternalScope waiting;
  const bool is_timed = asker == Asker::clock && observe::is_on();
  const driver::Time began = is_timed ? driver::now() : driver::Time{};
  guarded([&] {
    work.wait();
    if (is_timed) observe::journal().note_clock_wait(*program, began);
  });
  errno = error;
}

}  // namespace

void wait_for_early_work(HostAddress caller, HookArguments /*arguments*/) {
  wait_for_early_work(caller, Asker::other);
}

void wait_before_clock(HostAddress caller, HookArguments /*arguments*/) {
  wait_for_early_work(caller, Asker::clock);
}

}  // namespace funnel
