// The functions that start or end a process, or change what it consists of. They wait for work that
// has returned early, which under LLVM alone would be over by then. Only pthread_create does not
// wait: it notes that there is another thread, whose constructs will follow that work.
#include <unistd.h>

#include "hooks/pass_through.hpp"
#include "order/early/callers.hpp"
#include "order/early/libraries.hpp"
#include "order/early/loaded_code.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"

namespace funnel {
namespace {

/// The child of a vfork shares its parent's memory, but must not touch its device.
void before_leaving(HostAddress caller, HookArguments arguments) {
  const Runtime* const runtime = process::runtime();
  if (runtime != nullptr && runtime->process == getpid()) wait_for_early_work(caller, arguments);
}

void before_opening(HostAddress caller, HookArguments arguments) {
  const auto [file, flags] = arguments;
  if (file == 0) return;
  order::LoadedCode::note_opening(caller, reinterpret_cast<const char*>(file),
                                  static_cast<int>(flags));
  wait_for_early_work(caller, arguments);
  // The library may be CUDA's, and want device memory before OpenMP is used again.
  const Runtime* const runtime = process::runtime();
  if (runtime == nullptr || runtime->pump.is_halted()) return;
  runtime->pump.for_each_pool([caller](memory::Pool& pool) {
    if (!pool.has_surplus() || !order::caller_in_program(caller)) return;
    const InternalScope freeing;
    guarded([&pool] { pool.shed_surplus(); });
    pool.set_shared(true);
  });
}

void before_new_thread(HostAddress caller, HookArguments /*arguments*/) {
  const auto object = LoadedObject::at(caller);
  const bool is_for_team = object && order::library_of(*object) == order::Library::libomp;
  if (!is_for_team && order::caller_in_program(caller)) order::SoleThread::note_new_thread();
}

}  // namespace
}  // namespace funnel

// `exit` needs no hook: it unregisters the program's device code, which waits for all work.
FUNNEL_PASS_THROUGH(_exit, funnel::before_leaving);
FUNNEL_PASS_THROUGH(_Exit, funnel::before_leaving);
FUNNEL_PASS_THROUGH(quick_exit, funnel::before_leaving);
FUNNEL_PASS_THROUGH(fork, funnel::before_leaving);
FUNNEL_PASS_THROUGH(system, funnel::before_leaving);
FUNNEL_PASS_THROUGH(popen, funnel::before_leaving);
FUNNEL_PASS_THROUGH(posix_spawn, funnel::before_leaving);
FUNNEL_PASS_THROUGH(posix_spawnp, funnel::before_leaving);
FUNNEL_PASS_THROUGH(execl, funnel::before_leaving);
FUNNEL_PASS_THROUGH(execle, funnel::before_leaving);
FUNNEL_PASS_THROUGH(execlp, funnel::before_leaving);
FUNNEL_PASS_THROUGH(execv, funnel::before_leaving);
FUNNEL_PASS_THROUGH(execve, funnel::before_leaving);
FUNNEL_PASS_THROUGH(execveat, funnel::before_leaving);
FUNNEL_PASS_THROUGH(execvp, funnel::before_leaving);
FUNNEL_PASS_THROUGH(execvpe, funnel::before_leaving);
FUNNEL_PASS_THROUGH(fexecve, funnel::before_leaving);

FUNNEL_PASS_THROUGH(dlopen, funnel::before_opening);
FUNNEL_PASS_THROUGH(dlclose, funnel::wait_for_early_work);
FUNNEL_PASS_THROUGH(pthread_create, funnel::before_new_thread);
FUNNEL_PASS_THROUGH(omp_pause_resource, funnel::wait_for_early_work);
FUNNEL_PASS_THROUGH(omp_pause_resource_all, funnel::wait_for_early_work);
