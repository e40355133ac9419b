// Fine-grained OpenMP tasks that never offload. They pass through the entry points that Funnel
// hooks, so running this with and without Funnel preloaded shows what host code pays for it.
// Usage: bench-host-tasks [NAME...]
#include <omp.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "workload.hpp"

namespace {

constexpr int kRuns = 5;
constexpr unsigned kCells = 16;

struct alignas(64) Cell {
  std::uint64_t value = 1;
  bool operator==(const Cell&) const = default;
};
using Cells = std::array<Cell, kCells>;

// One task's work, about 50 ns of it. Steps on a cell do not commute.
void step(Cell& cell, unsigned round) {
  for (int i = 0; i < 32; ++i) cell.value = (cell.value ^ (cell.value >> 29)) * 0x9e3779b97f4a7c15;
  cell.value += round;
}

void spawn_round(Cells& cells, unsigned round) {
  for (Cell& each : cells) {
    Cell* cell = &each;
#pragma omp task
    step(*cell, round);
  }
}

void round_with_taskwait(Cells& cells, unsigned round) {
  spawn_round(cells, round);
#pragma omp taskwait
}

void round_in_taskgroup(Cells& cells, unsigned round) {
#pragma omp taskgroup
  spawn_round(cells, round);
}

void round_with_depend(Cells& cells, unsigned round) {
  for (Cell& each : cells) {
    Cell* cell = &each;
#pragma omp task depend(inout : cell[0])
    step(*cell, round);
  }
  if (round % 16 == 15) {  // bounds the graph of waiting tasks
#pragma omp taskwait
  }
}

// Every thread of a small team creates tasks on cells of its own.
void measure(const char* name, int team, int full_rounds, void (*run_round)(Cells&, unsigned)) {
  const auto rounds = static_cast<unsigned>(funnel::bench::scaled(full_rounds));
  const int threads = std::min(team, omp_get_num_procs());
  std::vector<Cells> results(static_cast<std::size_t>(threads));
  const double seconds = funnel::bench::median_seconds(kRuns, [&] {
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (Cells& cells : results) {
      cells = {};
      for (unsigned round = 0; round < rounds; ++round) run_round(cells, round);
    }
  });
  Cell want;
  for (unsigned round = 0; round < rounds; ++round) step(want, round);
  const auto right = [&](const Cells& cells) { return std::ranges::count(cells, want) == kCells; };
  funnel::bench::report(name, seconds * 1e9 / rounds / kCells, "ns/task",
                        std::ranges::all_of(results, right));
}

}  // namespace

int main(int argc, char** argv) {
  return funnel::bench::run_workloads(
      {argv + 1, argv + argc},
      {{"taskwait", [] { measure("taskwait", 4, 2000, round_with_taskwait); }},
       {"taskgroup", [] { measure("taskgroup", 4, 2000, round_in_taskgroup); }},
       {"depend", [] { measure("depend", 4, 800, round_with_depend); }},
       // A team of one runs each task at once, so this is where a hook weighs most.
       {"one-thread", [] { measure("one-thread", 1, 8000, round_with_taskwait); }}});
}
