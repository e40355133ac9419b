#include "driver/emulator/twin/openmp.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <thread>

#include "driver/emulator/fault_guard.hpp"
#include "driver/emulator/twin/openmp_device.hpp"
#include "driver/emulator/twin/openmp_loops.hpp"
#include "driver/emulator/twin/openmp_regions.hpp"
#include "driver/emulator/twin/openmp_tasks.hpp"
#include "driver/emulator/twin/printing.hpp"

// The routines here leave out trailing parameters that they do not need, as the ABI allows.
namespace funnel::emulator {
namespace openmp {
namespace {

template <int kValue>
int constant() {
  return kValue;
}

template <int KernelState::* kField>
int state_field() {
  return kernel_state.*kField;
}

int device_number() { return kernel_state.device.number; }
int device_count() { return kernel_state.device.count; }
int in_final() { return kernel_state.in_final_task ? 1 : 0; }
std::byte* shared_memory() { return kernel_state.shared_memory.data(); }

int thread_limit() {
  const KernelState& state = kernel_state;
  const auto threads = static_cast<int>(state.geometry.threads);
  return state.thread_limit > 0 ? std::min(state.thread_limit, threads) : threads;
}

/// The answer for a level of nesting that exists, and -1 for any other.
template <int kValue>
int at_level(int level) {
  return level >= 0 && level <= kernel_state.level ? kValue : -1;
}

void get_schedule(int* kind, int* chunk) {
  constexpr int kStatic = 1;
  *kind = kStatic;
  *chunk = 1;
}

double wall_time() {
  return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
}
double wall_tick() { return 1e-9; }

void flush() { std::atomic_thread_fence(std::memory_order_seq_cst); }

// Locks are real, because kernels that run side by side can share one.
void unset_lock(int* lock) { std::atomic_ref{*lock}.store(0); }
int test_lock(int* lock) { return std::atomic_ref{*lock}.exchange(1) == 0 ? 1 : 0; }
void set_lock(int* lock) {
  while (test_lock(lock) == 0) std::this_thread::yield();
}

// Every allocator draws on the C heap.
void* aligned_alloc(std::size_t alignment, std::size_t size) {
  alignment = std::max(alignment, alignof(std::max_align_t));
  void* memory = nullptr;
  return size > 0 && posix_memalign(&memory, alignment, size) == 0 ? memory : nullptr;
}
void* alloc(std::size_t size) { return aligned_alloc(1, size); }
void* zeroed_alloc(std::size_t count, std::size_t size) { return std::calloc(count, size); }
void release(void* memory) { std::free(memory); }
void* clause_alloc(ThreadId /*thread*/, std::size_t size) { return alloc(size); }
void* clause_aligned_alloc(ThreadId /*thread*/, std::size_t alignment, std::size_t size) {
  return aligned_alloc(alignment, size);
}
void clause_release(ThreadId /*thread*/, void* memory) { release(memory); }

[[noreturn]] void trap() { raise_fault(CUDA_ERROR_LAUNCH_FAILED); }

[[noreturn]] void assertion_failed(const char* condition, const char* file, unsigned line,
                                   const char* function) {
  std::fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, condition);
  raise_fault(CUDA_ERROR_ASSERT);
}

/// One routine, and the imports that it answers.
struct Answer {
  template <typename Routine>
  Answer(Routine* routine, std::initializer_list<std::string_view> names)
      : code{std::bit_cast<Code>(routine)}, names(names) {}
  Code code;
  std::initializer_list<std::string_view> names;
};

Code choose(std::string_view import, std::initializer_list<Answer> answers) {
  for (const Answer& answer : answers) {
    if (std::ranges::find(answer.names, import) != answer.names.end()) return answer.code;
  }
  return nullptr;
}

/// The name of a loop's routine ends in the type of its index, which `name` has lost.
template <typename Index>
Code find_loop(std::string_view name) {
  using Outlined = OutlinedLoop<Index>;
  return choose(name, {{static_init<Index>, {"__kmpc_for_static_init"}},
                       {DynamicLoop<Index>::init, {"__kmpc_dispatch_init"}},
                       {DynamicLoop<Index>::next, {"__kmpc_dispatch_next"}},
                       {constant<0>, {"__kmpc_dispatch_fini"}},
                       {Outlined::share_among_threads, {"__kmpc_for_static_loop"}},
                       {Outlined::share_among_teams, {"__kmpc_distribute_static_loop"}},
                       {Outlined::share_among_both, {"__kmpc_distribute_for_static_loop"}}});
}

Code find_construct(std::string_view import) {
  return choose(
      import,
      {{fork_teams, {"__kmpc_fork_teams"}},
       {fork_parallel, {"__kmpc_fork_call"}},
       {target_init, {"__kmpc_target_init"}},
       {parallel, {"__kmpc_parallel_60"}},
       {enter_parallel, {"__kmpc_serialized_parallel"}},
       {leave_parallel, {"__kmpc_end_serialized_parallel"}},
       {push_num_teams, {"__kmpc_push_num_teams"}},
       {set_thread_limit, {"__kmpc_set_thread_limit"}},
       {task_alloc, {"__kmpc_omp_task_alloc"}},
       {task_submit, {"__kmpc_omp_task", "__kmpc_omp_task_with_deps"}},
       {task_begin, {"__kmpc_omp_task_begin_if0"}},
       {task_complete, {"__kmpc_omp_task_complete_if0"}},
       {taskloop, {"__kmpc_taskloop"}},
       {masked, {"__kmpc_masked"}},
       {flush, {"__kmpc_flush"}},
       {clause_alloc, {"__kmpc_alloc"}},
       {clause_aligned_alloc, {"__kmpc_aligned_alloc"}},
       {clause_release, {"__kmpc_free"}},
       {alloc, {"__kmpc_alloc_shared"}},
       {release, {"__kmpc_free_shared"}},
       // The only thread is the one that enters, and it combines its reductions itself.
       {constant<1>, {"__kmpc_single", "__kmpc_master", "__kmpc_reduce", "__kmpc_reduce_nowait"}},
       // It has nobody to wait for, exclude or cancel.
       {constant<0>,
        {"__kmpc_global_thread_num",
         "__kmpc_target_deinit",
         "__kmpc_push_num_threads",
         "__kmpc_push_proc_bind",
         "__kmpc_for_static_fini",
         "__kmpc_dispatch_deinit",
         "__kmpc_ordered",
         "__kmpc_end_ordered",
         "__kmpc_barrier",
         "__kmpc_critical",
         "__kmpc_critical_with_hint",
         "__kmpc_end_critical",
         "__kmpc_end_single",
         "__kmpc_copyprivate",
         "__kmpc_end_master",
         "__kmpc_end_masked",
         "__kmpc_end_reduce",
         "__kmpc_end_reduce_nowait",
         "__kmpc_taskgroup",
         "__kmpc_end_taskgroup",
         "__kmpc_omp_taskwait",
         "__kmpc_omp_taskwait_deps_51",
         "__kmpc_omp_wait_deps",
         "__kmpc_omp_taskyield",
         "__kmpc_cancel",
         "__kmpc_cancel_barrier",
         "__kmpc_cancellationpoint"}}});
}

Code find_library_routine(std::string_view import) {
  return choose(import, {{state_field<&KernelState::teams>, {"omp_get_num_teams"}},
                         {state_field<&KernelState::team>, {"omp_get_team_num"}},
                         {state_field<&KernelState::level>, {"omp_get_level"}},
                         {thread_limit, {"omp_get_thread_limit"}},
                         {device_number, {"omp_get_device_num"}},
                         {device_count, {"omp_get_num_devices", "omp_get_initial_device"}},
                         {at_level<0>, {"omp_get_ancestor_thread_num"}},
                         {at_level<1>, {"omp_get_team_size"}},
                         {in_final, {"omp_in_final"}},
                         {get_schedule, {"omp_get_schedule"}},
                         {wall_time, {"omp_get_wtime"}},
                         {wall_tick, {"omp_get_wtick"}},
                         {unset_lock, {"omp_init_lock", "omp_unset_lock"}},
                         {set_lock, {"omp_set_lock"}},
                         {test_lock, {"omp_test_lock"}},
                         {alloc, {"omp_alloc"}},
                         {aligned_alloc, {"omp_aligned_alloc"}},
                         {zeroed_alloc, {"omp_calloc"}},
                         {release, {"omp_free"}},
                         {shared_memory,
                          {"llvm_omp_target_dynamic_shared_alloc", "llvm_omp_get_dynamic_shared"}},
                         {constant<1>,
                          {"omp_get_num_threads", "omp_get_max_threads", "omp_get_num_procs",
                           "omp_get_max_active_levels"}},
                         {constant<-1>, {"omp_get_place_num"}},
                         {constant<0>,
                          {"omp_is_initial_device",
                           "omp_get_thread_num",
                           "omp_in_parallel",
                           "omp_get_active_level",
                           "omp_get_dynamic",
                           "omp_get_nested",
                           "omp_get_cancellation",
                           "omp_get_default_device",
                           "omp_get_max_task_priority",
                           "omp_get_proc_bind",
                           "omp_get_num_places",
                           "omp_get_place_num_procs",
                           "omp_get_place_proc_ids",
                           "omp_get_partition_num_places",
                           "omp_get_partition_place_nums",
                           "omp_set_num_threads",
                           "omp_set_dynamic",
                           "omp_set_nested",
                           "omp_set_schedule",
                           "omp_set_max_active_levels",
                           "omp_set_default_device",
                           "omp_destroy_lock"}},
                         {printing::formatted, {"printf"}},
                         {printing::fortified, {"__printf_chk"}},
                         {printing::line, {"puts"}},
                         {printing::character, {"putchar"}},
                         // These end the kernel, not the process.
                         {assertion_failed, {"__assert_fail"}},
                         {trap, {"abort", "exit", "_ZSt9terminatev"}}});
}

}  // namespace
}  // namespace openmp

void run_kernel(const KernelState& state, Code code, std::span<Word> arguments) {
  kernel_state = state;
  invoke(code, arguments);
  // Only a kernel that has called target_init returns with several teams.
  while (++kernel_state.team < kernel_state.teams) invoke(code, arguments);
}

Code find_answer(std::string_view import) {
  if (!import.starts_with("__kmpc_")) return openmp::find_library_routine(import);
  const std::string_view stem = import.substr(0, import.rfind('_'));
  if (import.ends_with("_4")) return openmp::find_loop<std::int32_t>(stem);
  if (import.ends_with("_4u")) return openmp::find_loop<std::uint32_t>(stem);
  if (import.ends_with("_8")) return openmp::find_loop<std::int64_t>(stem);
  if (import.ends_with("_8u")) return openmp::find_loop<std::uint64_t>(stem);
  return openmp::find_construct(import);
}

bool is_openmp_routine(std::string_view import) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"__kmpc_", "__tgt_", "kmp_", "omp_", "ompx_",
                                              "llvm_omp_", "__llvm_omp_"},
      [&](std::string_view prefix) { return import.starts_with(prefix); });
}

void unanswered_routine() {
  const std::string_view names = kernel_state.unanswered;
  std::fprintf(stderr,
               "funnel: a kernel called an OpenMP routine that the emulator does not provide "
               "(%.*s); avoid it in target regions, or run on a GPU\n",
               static_cast<int>(names.size()), names.data());
  raise_fault(CUDA_ERROR_LAUNCH_FAILED);
}

}  // namespace funnel::emulator
