// While `__tgt_set_info_flag` asks libomptarget for reports, it gives one for each construct. Plans
// serve before and afterwards.
//
// Path: slow_path_tasks == 0, plan_hits >= 34, plan_hits <= 38, planned_updates == 20
// Path: blocked_by_tool == 20
#include <cstdint>

#include "case.hpp"
#include "error_log.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): it is libomptarget's name.
extern "C" void __tgt_set_info_flag(std::uint32_t flags);

namespace {

constexpr std::uint32_t kLaunches = 0x10;
constexpr std::uint32_t kCopies = 0x20;
constexpr int kRounds = 10;

long count_in(const std::string& text, const char* words) {
  long count = 0;
  for (auto at = text.find(words); at != std::string::npos; at = text.find(words, at + 1)) ++count;
  return count;
}

void run_rounds(int& cell) {
  for (int round = 0; round < kRounds; ++round) {
#pragma omp target map(alloc : cell)
    ++cell;
#pragma omp target nowait map(alloc : cell)
    ++cell;
#pragma omp taskwait
#pragma omp target update from(cell)
  }
}

}  // namespace

int main() {
  int first = 0, cell = 0;
  // This loads the image, so that a plan makes the next mapping and libomptarget does not know it.
#pragma omp target enter data map(to : first)
#pragma omp target enter data map(to : cell)
  for (const std::uint32_t flags : {0U, kLaunches | kCopies, 0U}) {
    const std::string reports = errors_of([&] {
      __tgt_set_info_flag(flags);
      run_rounds(cell);
    });
    expect("launches", count_in(reports, "Launching kernel"), flags != 0 ? 2 * kRounds : 0);
    expect("copies", count_in(reports, "Copying data"), flags != 0 ? kRounds : 0);
  }
  expect("cell", cell, 3L * 2 * kRounds);
}
