// Compares the ways of sharing a reduction between CPUs and GPU.
#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <funnel/funnel.hpp>

#include "harness/command.hpp"
#include "harness/report.hpp"
#include "measure.hpp"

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

/// Also adds the measurements to `records`.
void show(const Comparison& comparison, Report& report, Json& records) {
  const double gigabytes = static_cast<double>(comparison.bytes) / 1e9;
  const auto percent = [&](std::size_t rows) {
    return 100 * static_cast<double>(rows) / static_cast<double>(comparison.rows);
  };
  Table table{
      fmt::format("{}, {:.3g} GB, {}", comparison.workload, gigabytes, comparison.placement),
      {{"scheme"},
       {"ms", "{:.2f}"},
       {"spread", "{:.1f}%"},
       {"GB/s", "{:.1f}"},
       {"of sum", "{:.3f}"},
       {"of faster", "{:.3f}"},
       {"on GPU", "{:.1f}%"},
       {"uploaded", "{:.1f}%"},
       {"chunks CPU"},
       {"GPU"},
       {"done ms CPU", "{:.2f}"},
       {"GPU", "{:.2f}"},
       {""}}};
  for (const Measurement& row : comparison.measurements) {
    const Ratios ratios{comparison, row};
    const Work& work = row.work;
    table.rows.push_back(
        {row.name, row.seconds * 1e3, 100 * (row.most_seconds - row.least_seconds) / row.seconds,
         gigabytes / row.seconds, ratios.of_sum, ratios.of_faster, percent(work.gpu_rows),
         percent(work.uploaded_rows), work.cpu_chunks, work.gpu_chunks, work.cpu_done_seconds * 1e3,
         work.gpu_done_seconds * 1e3, row.is_right ? "" : "WRONG RESULT"});
    records.push_back({{"workload", comparison.workload},
                       {"placement", comparison.placement},
                       {"scheme", row.name},
                       {"rows", comparison.rows},
                       {"bytes", comparison.bytes},
                       {"seconds", row.seconds},
                       {"of_sum", ratios.of_sum},
                       {"of_faster", ratios.of_faster},
                       {"gpu_rows", work.gpu_rows},
                       {"uploaded_rows", work.uploaded_rows},
                       {"right", row.is_right}});
  }
  report.show(table);
  const auto verdict = [](double ratio, const char* of, double goal) {
    return fmt::format("{:.3f} of the {} (goal {:.2f}, {})", ratio, of, goal,
                       ratio >= goal ? "met" : "MISSED");
  };
  const Ratios adaptive{comparison, comparison.measurements[2]};
  report.say(fmt::format("adaptive: {}, {}", verdict(adaptive.of_sum, "sum", kGoalOfSum),
                         verdict(adaptive.of_faster, "faster", kGoalOfFaster)));
}

bool compare(Choices choices, Report report) {
  const bool has_gpu = driver_kind() == DriverKind::nvidia;
  if (choices.scale == 0) choices.scale = has_gpu ? 1 : 0.001;
  report.say(fmt::format("{}, {} CPU threads{}", device_name(), omp_get_max_threads(),
                         has_gpu ? "" : "; these times say nothing about a GPU"));
  Json records;
  bool is_right = true;
  measure(choices, [&](const Comparison& comparison) {
    show(comparison, report, records);
    is_right = is_right && std::ranges::all_of(comparison.measurements, &Measurement::is_right);
  });
  report.write(device_name(), has_gpu ? "nvidia" : "emulator", is_right,
               {{"threads", omp_get_max_threads()},
                {"goal_of_sum", kGoalOfSum},
                {"goal_of_faster", kGoalOfFaster},
                {"measurements", records}});
  return is_right;
}

}  // namespace
}  // namespace funnel::bench

int main(int argc, char** argv) {
  namespace bench = funnel::bench;
  bench::Choices choices{};
  std::string json;
  const bench::Command command{
      "bench-reductions",
      "Compares the ways of sharing a reduction between CPUs and GPU.",
      {{.name = "--scale",
        .value = &choices.scale,
        .help = "A share of 6.4 GB (k-means) and 8.5 GB (PCA) (default: 1; emulator: 0.001)",
        .most = 1000},
       {"--workload", &choices.workload, "Only this one", {"k-means", "pca"}},
       {"--placement",
        &choices.placement,
        "Only rows that stay on the GPU, stream from pinned memory, or stream from pageable",
        {"resident", "streamed", "pageable"}},
       {"--json", &json, bench::kJsonHelp}}};
  return command.run(argc, argv, [&] { return bench::compare(choices, bench::Report{json}); });
}
