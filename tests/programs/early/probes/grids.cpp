// Probes of which loops get a tuned grid. They print their results, for a comparison with LLVM's.
#include "probes.hpp"

extern "C" {
void omp_set_num_teams_(const int* teams);
void omp_set_teams_thread_limit_(const int* threads);
}

namespace {

/// LLVM gives this many iterations small blocks, so the tuner has other grids to try.
constexpr int kCells = 40'001;
constexpr int kLaunches = 8;

// The compiler does not know these values.
volatile int named_teams = 3000, named_threads = 128;

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define LOOP_WITH(name, ...)                                     \
  void name(double* x) {                                         \
    PRAGMA(omp target teams distribute parallel for __VA_ARGS__) \
    for (int i = 0; i < kCells; ++i) x[i] = x[i] / 3 + i;        \
  }

LOOP_WITH(plain_loop, )
LOOP_WITH(loop_with_num_teams, num_teams(1000))
LOOP_WITH(loop_with_thread_limit, thread_limit(64))
LOOP_WITH(loop_with_variable_num_teams, num_teams(named_teams))
LOOP_WITH(loop_with_variable_thread_limit, thread_limit(named_threads))
LOOP_WITH(loop_with_shared_memory, ompx_dyn_cgroup_mem(64))

void loop_that_sees_its_grid(double* x) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < kCells; ++i) x[i] = x[i] / 3 + omp_get_num_teams();
}

// The terms are whole numbers, so the sums do not depend on the order in which teams finish.
void loop_with_reduction(double* x) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < kCells; ++i) sum += x[i] + i;
  std::printf("%a\n", sum);
}

void loop_with_inner_reduction(double* x) {
#pragma omp target teams distribute
  for (int i = 0; i < 1000; ++i) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int j = 0; j < 40; ++j) sum += i + j;
    x[i] += sum;
  }
}

void run_loop(void (*loop)(double*), int launches = kLaunches) {
  static double cells[kCells];
  for (double& cell : cells) cell = 1;
#pragma omp target data map(tofrom : cells)
  for (int launch = 0; launch < launches; ++launch) loop(cells);
  unsigned long hash = 0;
  for (const double cell : cells) hash = 31 * hash + __builtin_bit_cast(unsigned long, cell);
  std::printf("%lx\n", hash);
}

PROBE(plain_grid) { run_loop(plain_loop); }
PROBE(one_launch) { run_loop(plain_loop, 1); }

PROBE(fixed_grids) {
  for (const auto loop :
       {loop_with_num_teams, loop_with_thread_limit, loop_with_variable_num_teams,
        loop_with_variable_thread_limit, loop_with_shared_memory, loop_that_sees_its_grid,
        loop_with_reduction, loop_with_inner_reduction}) {
    run_loop(loop);
  }
}

// The loop has a plan by the time of the call.
PROBE(grid_by_routine) {
  static constexpr int kNamed = 64;
  const Actions routines{
      {"omp_set_num_teams", [] { omp_set_num_teams(kNamed); }},
      {"omp_set_num_teams_", [] { omp_set_num_teams_(&kNamed); }},
      {"omp_set_teams_thread_limit", [] { omp_set_teams_thread_limit(kNamed); }},
      {"omp_set_teams_thread_limit_", [] { omp_set_teams_thread_limit_(&kNamed); }}};
  run_loop(plain_loop);
  routines.at(probe_ways.at(0))();
  expect_count("tuned_launches", 0, [] { run_loop(plain_loop); });
}

}  // namespace
