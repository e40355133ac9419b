// Eight threads offload small kernels to one GPU. Each kernel fills a single SM, and they run side
// by side because Funnel puts them all into one CUDA context.
//
//   per-thread    each thread submits its own kernels
//   master-only   one thread submits for all, and turns can tell it what to submit first
#include <omp.h>

#include <cstddef>
#include <cstdio>
#include <funnel/funnel.hpp>
#include <funnel/priority.hpp>
#include <vector>

namespace {

constexpr int kJobs = 32;
constexpr int kWidth = 256;

// Job 0 is the longest. Long jobs should start first, or the GPU ends with one SM at work.
int length_of(int job) { return 50 * (kJobs - job); }

unsigned walk(unsigned value, int steps) {
  for (int step = 0; step < steps; ++step) value = (value ^ value >> 7) * 2654435761U + 1;
  return value;
}

void run_jobs(unsigned* results) {
  const funnel::SubmissionOrder order;
#pragma omp parallel for num_threads(8) schedule(static, 1)
  for (int job = 0; job < kJobs; ++job) {
    // Whichever thread gets here first, master-only submits this job after the one before it. No
    // thread waits for its turn, and the jobs still overlap.
    const funnel::Turn turn{order, static_cast<std::size_t>(job)};
    unsigned* const row = results + job * kWidth;
    const int steps = length_of(job);
#pragma omp target teams distribute parallel for nowait num_teams(1) thread_limit(kWidth)
    for (int i = 0; i < kWidth; ++i) row[i] = walk(row[i], steps);
  }  // The barrier waits for the kernels.
}

bool run_in(funnel::Mode mode, const char* name) {
  constexpr int kRounds = 4;
  std::vector<unsigned> data(kJobs * kWidth);
  unsigned* const results = data.data();
  for (unsigned i = 0; i < data.size(); ++i) results[i] = i;

  funnel::set_mode(mode);
  double seconds = 0;
#pragma omp target data map(tofrom : results[ : kJobs * kWidth])
  for (int round = 0; round < kRounds; ++round) {
    const double start = omp_get_wtime();
    run_jobs(results);
    seconds = omp_get_wtime() - start;  // The earlier rounds warm up.
  }

  bool right = true;
  for (int i = 0; i < kJobs * kWidth; ++i) {
    right &= results[i] == walk(static_cast<unsigned>(i), kRounds * length_of(i / kWidth));
  }
  std::printf("%s: %d jobs in %.0f us, %s\n", name, kJobs, seconds * 1e6, right ? "ok" : "WRONG");
  return right;
}

}  // namespace

int main() {
  const bool per_thread = run_in(funnel::Mode::per_thread, "per-thread");
  const bool master_only = run_in(funnel::Mode::master_only, "master-only");
  return per_thread && master_only ? 0 : 1;
}
