// No kernel here may be marked. The line above each one gives the reason that the plugin must
// state.
#include <omp.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// Nothing calls the functions with the kernels, so they need external linkage to be compiled.
// NOLINTBEGIN(misc-use-internal-linkage, misc-use-anonymous-namespace)

void reductions_at_one_level(int n, const double* x, double sum) {
  // Refused: its 'teams' and its loop do not reduce the same variables
#pragma omp target teams reduction(+ : sum)
#pragma omp distribute parallel for
  for (int i = 0; i < n; ++i) sum += x[i];
  // Refused: its 'teams' and its loop do not reduce the same variables
#pragma omp target teams map(tofrom : sum)
#pragma omp distribute parallel for reduction(+ : sum)
  for (int i = 0; i < n; ++i) sum += x[i];
}

void schedules(int n, int* x) {
  // Refused: it has a 'schedule' clause
#pragma omp target teams distribute parallel for schedule(static)
  for (int i = 0; i < n; ++i) x[i] = i;
  // Refused: it has a 'schedule' clause
#pragma omp target teams distribute parallel for schedule(static, 2)
  for (int i = 0; i < n; ++i) x[i] = i;
  // Refused: it has a 'schedule' clause
#pragma omp target teams distribute parallel for schedule(dynamic)
  for (int i = 0; i < n; ++i) x[i] = i;
  // Refused: it has a 'dist_schedule' clause
#pragma omp target teams distribute parallel for dist_schedule(static)
  for (int i = 0; i < n; ++i) x[i] = i;
  // Refused: it has a 'dist_schedule' clause
#pragma omp target teams distribute parallel for dist_schedule(static, 128)
  for (int i = 0; i < n; ++i) x[i] = i;
}

void clauses_of_parallel(int n, int* x, bool condition) {
  // Refused: it has an 'if' clause
#pragma omp target teams distribute parallel for if (parallel : condition)
  for (int i = 0; i < n; ++i) x[i] = i;
  // Refused: it has an 'if' clause or a second parallel loop
#pragma omp target teams distribute parallel for simd if (simd : condition)
  for (int i = 0; i < n; ++i) x[i] = i;
  // Refused: it has a 'num_threads' clause
#pragma omp target teams distribute parallel for num_threads(128)
  for (int i = 0; i < n; ++i) x[i] = i;
}

void clause_that_counts_chunks(int n, int* x, int chunks) {
  // Refused: one of its clauses has a side effect
#pragma omp target teams firstprivate(chunks)
#pragma omp distribute parallel for if ((++chunks, true))
  for (int i = 0; i < n; ++i) x[i] = chunks;
}

void bounded_grids(int n, int* x) {
  // Refused: a clause or an attribute bounds its grid
#pragma omp target teams distribute parallel for ompx_attribute(__attribute__((launch_bounds(64))))
  for (int i = 0; i < n; ++i) x[i] = i;
  // Refused: a clause or an attribute bounds its grid
#pragma omp target teams distribute parallel for num_teams(4)
  for (int i = 0; i < n; ++i) x[i] = i;
}

static int my_team() { return omp_get_team_num(); }

void openmp_routines(int n, int* x) {
  // Refused: it calls omp_get_thread_num
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = omp_get_thread_num();
  // Refused: it calls omp_get_team_num
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = my_team();
  // Refused: it calls omp_get_num_teams
#pragma omp target teams distribute parallel for
  for (int i = 0; i < omp_get_num_teams(); ++i) x[i] = i;
}

extern "C" int defined_elsewhere(int i);
[[gnu::weak]] int replaceable(int i) { return i; }

void unknown_functions(int n, int* x, void** blocks, int (*function)(int)) {
  // Refused: it calls defined_elsewhere
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = defined_elsewhere(i);
  // Refused: it calls _Z11replaceablei
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = replaceable(i);
  // Refused: it calls __llvm_omp_vprintf
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) std::printf("%d\n", i);
  // Refused: it calls malloc
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) blocks[i] = std::malloc(8);
  // Refused: it calls through a pointer
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = function(i);
}

#ifdef __NVPTX__
#define ON_THE_GPU(...) __VA_ARGS__
#else
#define ON_THE_GPU(...) x[i] = 0
#endif

void hardware(int n, int* x) {
  // Refused: it has inline assembly
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) ON_THE_GPU(asm("mov.u32 %0, %%laneid;" : "=r"(x[i])));
  // Refused: it calls llvm.nvvm.read.ptx.sreg.ctaid.x
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) ON_THE_GPU(x[i] = __nvvm_read_ptx_sreg_ctaid_x());
  // Refused: it calls llvm.nvvm.bar.sync
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) ON_THE_GPU(__nvvm_bar_sync(0));
  // Refused: it calls llvm.nvvm.shfl.sync
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) ON_THE_GPU(x[i] = __nvvm_shfl_sync_down_i32(~0U, i, 1, 31));
  // Refused: it calls llvm.nvvm.vote.any.sync
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) ON_THE_GPU(x[i] = __nvvm_vote_any_sync(~0U, i > 0));
  // Refused: it calls llvm.readcyclecounter
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = static_cast<int>(__builtin_readcyclecounter());
}

#pragma omp begin declare target
[[clang::loader_uninitialized]] int team_table[2];
#pragma omp allocate(team_table) allocator(omp_pteam_mem_alloc)
#pragma omp end declare target

void memory_of_a_team(int n, int* x) {
  // Refused: it uses memory that belongs to a team
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = team_table[1];
}

void atomics(int n, int* x, long* wide, double* sum) {
  // Refused: the order of its atomic operations matters
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) {
#pragma omp atomic
    *sum += x[i];
  }
  // Refused: the order of its atomic operations matters
#pragma omp target teams distribute parallel for
  for (int i = 1; i < n; ++i) {
#pragma omp atomic capture
    x[i] = x[0]++;
  }
  // Refused: the order of its atomic operations matters
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) {
#pragma omp atomic write
    x[0] = i;
  }
  // Refused: it mixes atomic updates of different kinds
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) {
#pragma omp atomic
    x[0] += i;
#pragma omp atomic
    x[0] ^= i;
  }
  // Refused: it mixes atomic updates of different kinds
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) {
#pragma omp atomic
    *x += i;
#pragma omp atomic
    *wide += i;
  }
}

void volatile_flag(int n, int* x, const volatile int* flag) {
  // Refused: it uses volatile memory
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = *flag;
}

struct Counter {
  int* count;
  int next() const { return ++*count; }
};

static int* same(int* address) { return address; }

static int next_through_a_copy(const Counter& counter) {
  Counter copy{};
  std::memcpy(&copy, &counter, sizeof copy);
  return copy.next();
}

void carried_variables(int n, int* x, int count, double whole) {
  // Refused: a private variable may carry a value
#pragma omp target teams firstprivate(count)
#pragma omp distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = ++count;
  // Refused: a private variable may carry a value
#pragma omp target
#pragma omp teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = ++*same(&count);
  // Refused: a private variable may carry a value
#pragma omp target teams firstprivate(count)
#pragma omp distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = next_through_a_copy({&count});
  // Refused: a private variable may carry a value
#pragma omp target teams firstprivate(count)
#pragma omp distribute parallel for
  for (int i = 0; i < n; ++i) ++*reinterpret_cast<int*>(reinterpret_cast<long>(&count) & ~3L);
  // Refused: a private variable may carry a value
#pragma omp target teams firstprivate(count)
#pragma omp distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = count, std::memset(&count, i, sizeof count);
  // Refused: a private variable may carry a value
#pragma omp target teams firstprivate(whole)
#pragma omp distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = static_cast<int>(std::modf(whole * 1.5, &whole) * 2);
}

// Each copy counts in the variable of the one that it was made from.
struct Linked {
  Linked(Linked& other) : parent_uses{&other.uses} {}
  int uses = 0;
  int* parent_uses;
};

void carried_through_a_private_copy(int n, int* x, Linked linked) {
  // Refused: a private variable may carry a value
#pragma omp target teams distribute parallel for firstprivate(linked)
  for (int i = 0; i < n; ++i) x[i] = ++*linked.parent_uses;
}

void mapped_lastprivate(int n, int last) {
  // Refused: a private variable may carry a value
#pragma omp target teams distribute parallel for lastprivate(last) map(from : last)
  for (int i = 0; i < n; ++i) last = i;
}

struct Tally {
  ~Tally() {
#pragma omp atomic
    *copies += 1;
  }
  int* copies;
};

static int counted(int* calls) { return ++*calls; }

void writes_around_the_loop(int n, int* x, Tally tally) {
  // Refused: it may write to the program's memory outside the loop's body
#pragma omp target teams distribute parallel for firstprivate(tally)
  for (int i = 0; i < n; ++i) x[i] = i;
  // Refused: it may write to the program's memory outside the loop's body
#pragma omp target teams
  {
    const int unused = counted(x);
#pragma omp distribute parallel for
    for (int i = 1; i < n; ++i) x[i] = i;
  }
}

#pragma omp begin declare target
int constructions;
#pragma omp end declare target

struct Counted {
  Counted() { ++constructions; }
};

void constructor_that_counts(int n, int* x, Counted counted) {
  // Refused: it may write to the program's memory outside the loop's body
#pragma omp target teams distribute parallel for private(counted)
  for (int i = 0; i < n; ++i) x[i] = i;
}

// On a team of fewer than 128 threads, one copy of `count` serves several iterations.
void firstprivate_that_changes(int n, int* x, int count) {
  // Refused: a private variable may carry a value from one iteration to another
#pragma omp target teams distribute parallel for firstprivate(count)
  for (int i = 0; i < n; ++i) x[i] = ++count;
}

void firstprivate_that_changes_at_times(int n, int* x, int last) {
  // Refused: a private variable may carry a value from one iteration to another
#pragma omp target teams distribute parallel for firstprivate(last)
  for (int i = 0; i < n; ++i) {
    if (x[i] != 0) last = x[i];
    x[i] = last;
  }
}

void mutable_closure(int n, int* x) {
  auto next = [count = 0]() mutable { return ++count; };
  // Refused: a private variable may carry a value from one iteration to another
#pragma omp target teams distribute parallel for firstprivate(next)
  for (int i = 0; i < n; ++i) x[i] = next();
}

// NOLINTEND(misc-use-internal-linkage, misc-use-anonymous-namespace)
