// k-means and PCA. Every rank makes the same calls, and gets the same results and errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "engine/engine.hpp"
#include "read/table.hpp"

namespace funnel::analytics {

struct Resources {
  Schedule schedule;
  std::size_t device_bytes = std::numeric_limits<std::size_t>::max();
};

/// A table whose values are all finite, and its engine.
class Data {
 public:
  Data(Table table, const Ranks& ranks, const Resources& resources);

  [[nodiscard]] std::size_t rows() const { return table_.total_rows; }
  [[nodiscard]] std::size_t width() const { return columns_.size(); }
  [[nodiscard]] const std::vector<std::string>& names() const { return table_.names; }
  [[nodiscard]] const std::vector<Summary>& columns() const { return columns_; }
  [[nodiscard]] std::vector<double> means() const;
  [[nodiscard]] Engine& engine() const { return *engine_; }

  /// The values of `count` rows from `first` on, whichever ranks have them.
  [[nodiscard]] std::vector<double> fetch(std::size_t first, std::size_t count) const;

  /// Replaces the rows by a copy with mean 0 and, unless a column is constant, deviation 1.
  void standardize();

  /// Replaces floats by doubles if their squared distances could leave a float's range.
  void widen_if_needed();

 private:
  void start();
  void replace(std::vector<double> values);
  [[nodiscard]] std::vector<double> copy(std::size_t first, std::size_t count) const;

  Table table_;
  const Ranks* ranks_;
  Resources resources_;
  std::unique_ptr<Engine> engine_;
  std::vector<Summary> columns_;
};

struct KMeansOptions {
  std::size_t clusters = 0;
  /// Otherwise k-means++ chooses them.
  bool starts_from_first_rows = false;
  std::uint64_t seed = 0;
  std::size_t most_passes = 1000;
};

struct Clustering {
  std::vector<std::vector<double>> centres;
  std::vector<std::size_t> sizes;
  double inertia = 0;
  std::size_t passes = 0;
  bool has_converged = false;
};

[[nodiscard]] Clustering kmeans(Data& data, const KMeansOptions& options);

/// Largest first.
struct Components {
  std::vector<double> variances;
  /// Unit vectors, each with its largest entry positive.
  std::vector<std::vector<double>> directions;
  double total_variance = 0;
};

[[nodiscard]] Components pca(const Data& data, bool standardizes);

}  // namespace funnel::analytics
