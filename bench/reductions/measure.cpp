// One pass of k-means and of PCA, on generated rows, under each scheme.
#include "measure.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <funnel/funnel.hpp>
#include <memory>
#include <span>
#include <stdexcept>

#include "engine/engine.hpp"
#include "median.hpp"

namespace funnel::bench {
namespace {

using analytics::ClusterCells;
using analytics::Engine;

constexpr std::size_t kClusters = 125;
constexpr std::size_t kMiB = std::size_t{1} << 20U;
/// The memory of the paper's GPU.
constexpr double kStreamingBytes = 512 * kMiB;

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
    const auto [least, most] = std::ranges::minmax(times);
    return {name, median(times), least, most, engine.work(), is_right};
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

/// Adds all but `cpu`. The last row shows what the cores that are left to the GPU are worth.
void time_schemes(Comparison& comparison, const Trial& trial, Rows<float> rows,
                  std::size_t device_bytes, const Ranks& ranks) {
  auto engine = analytics::make_engine(rows, rows.count, ranks, device_bytes);
  const auto add = [&](const char* name, Schedule schedule) {
    comparison.measurements.push_back(trial.time(name, *engine, schedule));
  };
  add("gpu", {.scheme = Scheme::gpu});
  add("adaptive", {});
  add("non-uniform", {.scheme = Scheme::non_uniform});
  add("uniform", {.scheme = Scheme::uniform});
  add("adaptive, all cores", {.spare_cores = 0});
}

}  // namespace

void measure(const Choices& choices, const std::function<void(const Comparison&)>& report) {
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
        const std::size_t bytes = rows.count * rows.row_bytes();
        Comparison comparison{workload.name, placement.name, rows.count, bytes, {cpu}};
        time_schemes(
            comparison, trial, rows,
            placement.streams ? static_cast<std::size_t>(kStreamingBytes * choices.scale) : bytes,
            ranks);
        report(comparison);
      }
    }
  }
}

}  // namespace funnel::bench
