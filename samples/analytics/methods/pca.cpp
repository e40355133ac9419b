// The eigenvectors of the covariance matrix.
#include <fmt/core.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "methods/methods.hpp"

namespace funnel::analytics {
namespace {

/// Each CPU thread has half of this matrix, and its eigenvectors take minutes.
constexpr std::size_t kMostColumns = 8192;

std::vector<double> covariances(const Data& data, bool standardizes) {
  const std::size_t width = data.width();
  const auto rows = static_cast<double>(data.rows());
  std::vector<double> matrix = data.engine().scatter(data.means());
  std::vector<double> scales(width, 1);
  for (std::size_t i = 0; i < width && standardizes; ++i) {
    const double squares = matrix[i * width + i];
    if (squares > 0) scales[i] = 1 / std::sqrt(squares / rows);
  }
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    matrix[i] = matrix[i] * scales[i / width] * scales[i % width] / (rows - 1);
  }
  return matrix;
}

}  // namespace

Components pca(const Data& data, bool standardizes) {
  if (data.rows() < 2) throw InputError{"has one row, and a variance needs two or more"};
  const std::size_t width = data.width();
  if (width > kMostColumns) {
    throw InputError{fmt::format(
        "has {} columns, and PCA takes {} at most; if its items are columns, save its transpose",
        width, kMostColumns)};
  }
  const std::vector<double> matrix = covariances(data, standardizes);
  Components result;
  for (std::size_t i = 0; i < width; ++i) result.total_variance += matrix[i * width + i];
  if (result.total_variance == 0) throw InputError{"has no variance: all its rows are the same"};

  const auto size = static_cast<Eigen::Index>(width);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver{
      Eigen::MatrixXd::Map(matrix.data(), size, size)};
  if (solver.info() != Eigen::Success) {
    throw InputError{
        "has a covariance matrix whose eigenvalues do not converge; try --standardize"};
  }
  for (Eigen::Index i = size; i-- > 0;) {
    result.variances.push_back(std::max(solver.eigenvalues()[i], 0.0));
    const double* const first = solver.eigenvectors().data() + i * size;
    auto& direction = result.directions.emplace_back(first, first + size);
    if (std::ranges::max(direction, {}, [](double x) { return std::abs(x); }) > 0) continue;
    for (double& x : direction) x = -x;
  }
  return result;
}

}  // namespace funnel::analytics
