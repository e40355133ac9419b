// The passes of k-means and PCA over all ranks' rows. Only this part is compiled for the GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <funnel/ranks.hpp>
#include <funnel/reduce/model.hpp>
#include <funnel/reduce/schedule.hpp>
#include <limits>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "engine/cells.hpp"

namespace funnel::analytics {

using AnyRows = std::variant<Rows<float>, Rows<double>>;

/// Centres and matrices are in row-major order.
class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual std::vector<Summary> summarise() = 0;
  /// `ClusterCells` for each centre.
  [[nodiscard]] virtual std::vector<double> assign(std::span<const double> centres,
                                                   std::span<const Summary> columns) = 0;
  [[nodiscard]] virtual Winner race(std::span<const double> centres, std::uint64_t seed) = 0;
  /// The sums of the products of deviations from `means`.
  [[nodiscard]] virtual std::vector<double> scatter(std::span<const double> means) = 0;

  /// This rank's part in the last pass.
  [[nodiscard]] virtual const Work& work() const = 0;

  Schedule schedule;
};

/// `rows` are this rank's, of `total_rows`.
[[nodiscard]] std::unique_ptr<Engine> make_engine(
    const AnyRows& rows, std::size_t total_rows, const Ranks& ranks,
    std::size_t device_bytes = std::numeric_limits<std::size_t>::max());

}  // namespace funnel::analytics
