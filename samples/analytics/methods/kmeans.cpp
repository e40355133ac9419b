// Lloyd's algorithm, from the first rows or from k-means++.
#include <fmt/core.h>

#include <span>

#include "methods/methods.hpp"

namespace funnel::analytics {
namespace {

std::vector<double> draw_centres(const Data& data, const KMeansOptions& options) {
  const std::uint64_t seed = scramble(options.seed);
  std::vector<double> centres = data.fetch(seed % data.rows(), 1);
  for (std::size_t count = 1; count < options.clusters; ++count) {
    const Winner winner = data.engine().race(centres, scramble(seed + count));
    if (winner.row == Winner::kNobody) {
      throw InputError{fmt::format("--k is {}, but only {} of the rows are distinct; lower --k",
                                   options.clusters, count)};
    }
    const std::vector<double> row = data.fetch(winner.row, 1);
    centres.insert(centres.end(), row.begin(), row.end());
  }
  return centres;
}

/// The cells that are sums without rounding, and so tell whether any row has changed its cluster.
std::vector<double> exact_cells(std::span<const double> cells, ClusterCells layout) {
  std::vector<double> exact;
  for (std::size_t first = 0; first < cells.size(); first += layout.size()) {
    exact.push_back(cells[first + ClusterCells::kCount]);
    exact.push_back(cells[first + ClusterCells::kMarks]);
    for (std::size_t column = 0; column < layout.columns; ++column) {
      exact.push_back(cells[first + ClusterCells::high(column)]);
    }
  }
  return exact;
}

/// The centre of an empty cluster stays where it is.
void move_centres(std::span<double> centres, std::span<const double> cells, ClusterCells layout) {
  for (std::size_t i = 0; i < centres.size(); ++i) {
    const auto cluster = cells.subspan(i / layout.columns * layout.size());
    const double count = cluster[ClusterCells::kCount];
    const std::size_t high = ClusterCells::high(i % layout.columns);
    if (count > 0) centres[i] = (cluster[high] + cluster[high + 1]) / count;
  }
}

}  // namespace

Clustering kmeans(Data& data, const KMeansOptions& options) {
  if (options.clusters > data.rows()) {
    throw InputError{fmt::format("--k is {}, but there are only {} rows; lower --k",
                                 options.clusters, data.rows())};
  }
  data.widen_if_needed();
  std::vector<double> centres = options.starts_from_first_rows ? data.fetch(0, options.clusters)
                                                               : draw_centres(data, options);

  const ClusterCells layout{data.width()};
  Clustering result;
  std::vector<double> cells;
  while (true) {
    const std::vector<double> before = exact_cells(cells, layout);
    cells = data.engine().assign(centres, data.columns());
    result.has_converged = exact_cells(cells, layout) == before;
    if (++result.passes == options.most_passes || result.has_converged) break;
    move_centres(centres, cells, layout);
  }
  for (std::size_t i = 0; i < options.clusters; ++i) {
    const double* const cluster = &cells[i * layout.size()];
    result.sizes.push_back(static_cast<std::size_t>(cluster[ClusterCells::kCount]));
    result.inertia += cluster[ClusterCells::kInertia];
    const double* const centre = &centres[i * data.width()];
    result.centres.emplace_back(centre, centre + data.width());
  }
  return result;
}

}  // namespace funnel::analytics
