#include <omp.h>

#include <algorithm>
#include <funnel/funnel.hpp>

#include "results.hpp"

namespace funnel::bench {
namespace {

constexpr double kGoalOfSum = 0.90;
constexpr double kGoalOfFaster = 0.97;

/// A rate against those of the CPUs alone and the GPU alone.
struct Ratios {
  Ratios(const Comparison& comparison, const Measurement& measurement) {
    const double cpu = measurement.seconds / comparison.measurements[0].seconds;
    const double gpu = measurement.seconds / comparison.measurements[1].seconds;
    of_sum = 1 / (cpu + gpu);
    of_faster = 1 / std::max(cpu, gpu);
  }

  double of_sum;
  double of_faster;
};

double percent(std::size_t part, std::size_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

void print_table(std::FILE* out, const Comparison& comparison) {
  const double gigabytes = static_cast<double>(comparison.bytes) / 1e9;
  std::fprintf(out, "\n%s, %.3g GB, %s\n", comparison.workload, gigabytes, comparison.placement);
  std::fprintf(out, "%-20s %8s %7s %7s %7s %9s | %6s %8s %15s %17s\n", "scheme", "ms", "spread",
               "GB/s", "of sum", "of faster", "on GPU", "uploaded", "chunks CPU, GPU",
               "done ms CPU, GPU");
  for (const Measurement& row : comparison.measurements) {
    const Ratios ratios{comparison, row};
    const Work& work = row.work;
    std::fprintf(
        out, "%-20s %8.2f %6.1f%% %7.1f %7.3f %9.3f | %5.1f%% %7.1f%% %8zu %6zu %8.2f %8.2f%s\n",
        row.name, row.seconds * 1e3, 100 * (row.most_seconds - row.least_seconds) / row.seconds,
        gigabytes / row.seconds, ratios.of_sum, ratios.of_faster,
        percent(work.gpu_rows, comparison.rows), percent(work.uploaded_rows, comparison.rows),
        work.cpu_chunks, work.gpu_chunks, work.cpu_done_seconds * 1e3, work.gpu_done_seconds * 1e3,
        row.is_right ? "" : "  WRONG RESULT");
  }
  const Ratios adaptive{comparison, comparison.measurements[2]};
  const auto verdict = [](bool is_met) { return is_met ? "met" : "MISSED"; };
  std::fprintf(out,
               "adaptive: %.3f of the sum (goal %.2f, %s), %.3f of the faster (goal %.2f, %s)\n",
               adaptive.of_sum, kGoalOfSum, verdict(adaptive.of_sum >= kGoalOfSum),
               adaptive.of_faster, kGoalOfFaster, verdict(adaptive.of_faster >= kGoalOfFaster));
  std::fflush(out);
}

void print_json(std::FILE* out, const std::vector<Comparison>& comparisons) {
  std::fprintf(out,
               R"({"device": "%s", "threads": %d, "goal_of_sum": %g, "goal_of_faster": %g, )"
               R"("measurements": [)",
               device_name().c_str(), omp_get_max_threads(), kGoalOfSum, kGoalOfFaster);
  const char* separator = "\n";
  for (const Comparison& comparison : comparisons) {
    for (const Measurement& row : comparison.measurements) {
      const Ratios ratios{comparison, row};
      std::fprintf(out,
                   R"(%s  {"workload": "%s", "placement": "%s", "scheme": "%s", "rows": %zu, )"
                   R"("bytes": %zu, "seconds": %g, "of_sum": %g, "of_faster": %g, )"
                   R"("gpu_rows": %zu, "uploaded_rows": %zu, "right": %s})",
                   separator, comparison.workload, comparison.placement, row.name, comparison.rows,
                   comparison.bytes, row.seconds, ratios.of_sum, ratios.of_faster,
                   row.work.gpu_rows, row.work.uploaded_rows, row.is_right ? "true" : "false");
      separator = ",\n";
    }
  }
  std::fputs("\n]}\n", out);
}

}  // namespace funnel::bench
