// bench-reductions compares the ways of sharing a reduction between CPUs and GPU: one pass of
// k-means and of PCA, on generated rows, under each scheme.
#include <fmt/core.h>
#include <omp.h>

#include <cmath>
#include <memory>
#include <span>

#include "device.hpp"
#include "engine/engine.hpp"
#include "harness/command.hpp"
#include "harness/report.hpp"
#include "median.hpp"

namespace funnel::bench {
namespace {

using analytics::ClusterCells;
using analytics::Engine;

constexpr std::size_t kClusters = 125;
constexpr std::size_t kMiB = std::size_t{1} << 20U;
/// The memory of the paper's GPU.
constexpr double kStreamingBytes = 512 * kMiB;
constexpr double kGoalOfSum = 0.90;
constexpr double kGoalOfFaster = 0.97;

struct Choices {
  /// A share of the paper's sizes, or 0 for the default.
  double scale = 0;
  /// Empty for all.
  std::string workload;
  std::string placement;
};

struct Measurement {
  const char* scheme;
  /// Of each pass.
  std::vector<double> seconds;
  /// The last pass's.
  Work work;
  /// Whether every pass gave the object that the CPUs alone gave.
  bool is_right;
};

struct Workload {
  const char* name;
  double bytes;
  std::size_t width;
  bool clusters;

  [[nodiscard]] std::size_t rows(double scale) const {
    return std::max(static_cast<std::size_t>(bytes * scale) / sizeof(float) / width, kClusters);
  }
};

constexpr Workload kWorkloads[]{{"k-means", 6.4e9, 3, true}, {"pca", 8.5e9, 64, false}};

enum class Memory : std::uint8_t { pinned, pageable };

struct Placement {
  const char* name;
  Memory memory;
  bool streams;
};

constexpr Placement kPlacements[]{{"resident", Memory::pinned, false},
                                  {"streamed", Memory::pinned, true},
                                  {"pageable", Memory::pageable, true}};

/// Noise around the points of a lattice with five steps a side, in random order.
void generate(float* values, std::size_t count) {
#pragma omp parallel for
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t bits = analytics::scramble(i);
    const auto step = static_cast<float>((bits & 0xffffU) * 5 >> 16U);
    values[i] = step + static_cast<float>(bits >> 40U) * 0x1p-25F;
  }
}

/// One workload's rows, and what its pass must give.
class Trial {
 public:
  Trial(const Workload& workload, Rows<float> rows, const Ranks& ranks)
      : clusters_{workload.clusters}, rows_{rows} {
    const auto engine = analytics::make_engine(rows, rows.count, ranks);
    engine->schedule.scheme = Scheme::cpu;
    columns_ = engine->summarise();
    if (clusters_) {
      input_.assign(rows.values, rows[kClusters].values);
    } else {
      for (const auto& column : columns_) {
        input_.push_back(column.sum / static_cast<double>(rows.count));
      }
    }
    expected_ = pass(*engine);
  }

  /// After one pass that is not timed, 3 to 15 passes in about a third of a second.
  [[nodiscard]] Measurement time(const char* name, Engine& engine, Schedule schedule) const {
    engine.schedule = schedule;
    bool is_right = schedule.scheme == Scheme::cpu || agrees(pass(engine));
    std::vector<double> times;
    for (double total = 0; times.size() < 3 || (total < 0.3 && times.size() < 15);) {
      const double start = omp_get_wtime();
      const std::vector<double> object = pass(engine);
      total += times.emplace_back(omp_get_wtime() - start);
      is_right = is_right && agrees(object);
    }
    return {name, times, engine.work(), is_right};
  }

 private:
  std::vector<double> pass(Engine& engine) const {
    return clusters_ ? engine.assign(input_, columns_) : engine.scatter(input_);
  }

  /// One row too many or too few changes a cluster's count, or a cell of PCA by about 1.
  [[nodiscard]] bool agrees(std::span<const double> object) const {
    const double tolerance = 1e-10 * static_cast<double>(rows_.count);
    double counted = 0;
    for (std::size_t i = 0; i < object.size(); ++i) {
      if (!(std::abs(object[i] - expected_[i]) <= tolerance)) return false;
      if (i % ClusterCells{rows_.width}.size() == ClusterCells::kCount) counted += object[i];
    }
    return !clusters_ || counted == static_cast<double>(rows_.count);
  }

  bool clusters_;
  Rows<float> rows_;
  std::vector<analytics::Summary> columns_;
  std::vector<double> input_;
  std::vector<double> expected_;
};

/// `schemes` starts with `cpu`, `gpu` and `adaptive`. This also adds them to `records`.
void show(const char* workload, const char* placement, Rows<float> rows,
          const std::vector<Measurement>& schemes, Report& report, Json& records) {
  const std::size_t bytes = rows.count * rows.row_bytes();
  const double gigabytes = static_cast<double>(bytes) / 1e9;
  const auto percent = [&](std::size_t part) {
    return 100 * static_cast<double>(part) / static_cast<double>(rows.count);
  };
  // Rates are in passes a second.
  const double cpu = 1 / median(schemes[0].seconds), gpu = 1 / median(schemes[1].seconds);
  const auto shares = [&](double seconds) {
    return std::pair{1 / seconds / (cpu + gpu), 1 / seconds / std::max(cpu, gpu)};
  };
  Table table{fmt::format("{}, {:.3g} GB, {}", workload, gigabytes, placement),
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
  for (const auto& [scheme, times, work, is_right] : schemes) {
    const double seconds = median(times);
    const auto [least, most] = std::ranges::minmax(times);
    const auto [of_sum, of_faster] = shares(seconds);
    table.rows.push_back({scheme, seconds * 1e3, 100 * (most - least) / seconds,
                          gigabytes / seconds, of_sum, of_faster, percent(work.gpu_rows),
                          percent(work.uploaded_rows), work.cpu_chunks, work.gpu_chunks,
                          work.cpu_done_seconds * 1e3, work.gpu_done_seconds * 1e3,
                          is_right ? "" : "WRONG RESULT"});
    records.push_back({{"workload", workload},
                       {"placement", placement},
                       {"scheme", scheme},
                       {"rows", rows.count},
                       {"bytes", bytes},
                       {"seconds", seconds},
                       {"of_sum", of_sum},
                       {"of_faster", of_faster},
                       {"gpu_rows", work.gpu_rows},
                       {"uploaded_rows", work.uploaded_rows},
                       {"right", is_right}});
  }
  report.show(table);
  const auto verdict = [](double ratio, const char* of, double goal) {
    return fmt::format("{:.3f} of the {} (goal {:.2f}, {})", ratio, of, goal,
                       ratio >= goal ? "met" : "MISSED");
  };
  const auto [of_sum, of_faster] = shares(median(schemes[2].seconds));
  report.say(fmt::format("adaptive: {}, {}", verdict(of_sum, "sum", kGoalOfSum),
                         verdict(of_faster, "faster", kGoalOfFaster)));
}

/// Shows a table for each workload and placement, and returns their measurements.
Json measure(const Choices& choices, Report& report) {
  const Ranks ranks;
  if (ranks.size() > 1) throw std::runtime_error{"it measures one process; run it without mpirun"};
  const auto is_chosen = [](const std::string& choice, const char* name) {
    return choice.empty() || choice == name;
  };
  // The workloads read the same values, as rows of their own widths.
  std::size_t count = 0;
  for (const Workload& workload : kWorkloads) {
    if (!is_chosen(choices.workload, workload.name)) continue;
    count = std::max(count, workload.rows(choices.scale) * workload.width);
  }
  Json records;
  for (const Memory memory : {Memory::pinned, Memory::pageable}) {
    const auto is_wanted = [&](const Placement& placement) {
      return placement.memory == memory && is_chosen(choices.placement, placement.name);
    };
    if (std::ranges::none_of(kPlacements, is_wanted)) continue;
    const bool is_pinned = memory == Memory::pinned;
    const std::unique_ptr<float, void (*)(void*)> values{
        static_cast<float*>((is_pinned ? funnel_pinned_alloc : std::malloc)(count * sizeof(float))),
        is_pinned ? funnel_pinned_free : std::free};
    if (!values) throw std::runtime_error{"the rows do not fit in memory; give a smaller --scale"};
    generate(values.get(), count);

    for (const Workload& workload : kWorkloads) {
      if (!is_chosen(choices.workload, workload.name)) continue;
      const Rows rows{values.get(), workload.rows(choices.scale), workload.width};
      const Trial trial{workload, rows, ranks};
      const Measurement cpu =
          trial.time("cpu", *analytics::make_engine(rows, rows.count, ranks), {Scheme::cpu});
      for (const Placement& placement : kPlacements) {
        if (!is_wanted(placement)) continue;
        const auto engine = analytics::make_engine(
            rows, rows.count, ranks,
            placement.streams ? static_cast<std::size_t>(kStreamingBytes * choices.scale)
                              : rows.count * rows.row_bytes());
        // The last one shows what the cores that are left to the GPU are worth.
        const std::vector schemes{
            cpu,
            trial.time("gpu", *engine, {.scheme = Scheme::gpu}),
            trial.time("adaptive", *engine, {}),
            trial.time("non-uniform", *engine, {.scheme = Scheme::non_uniform}),
            trial.time("uniform", *engine, {.scheme = Scheme::uniform}),
            trial.time("adaptive, all cores", *engine, {.spare_cores = 0})};
        show(workload.name, placement.name, rows, schemes, report, records);
      }
    }
  }
  return records;
}

bool compare(Choices choices, Report report) {
  if (choices.scale == 0) choices.scale = sized(1.0, 0.001);
  report.say(fmt::format("{}, {} CPU threads{}", device_name(), omp_get_max_threads(),
                         on_gpu() ? "" : "; these times say nothing about a GPU"));
  const Json records = measure(choices, report);
  const bool is_right =
      std::ranges::all_of(records, [](const Json& one) { return one["right"] == true; });
  report.write(device_name(), driver_name(), is_right,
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
  bench::Choices choices;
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
