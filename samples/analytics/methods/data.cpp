#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "methods/methods.hpp"

namespace funnel::analytics {
namespace {

/// The squares of values between these bounds, and their sums, are far inside the type's range.
constexpr double kLargestDouble = 1e140;
constexpr double kLargestFloat = 1e15;
constexpr double kSmallestFloat = 1e-10;

/// The mean of `term(value, column)` in each column, whatever the number of ranks.
template <typename Term>
std::vector<double> column_means(const std::vector<double>& values, const Data& data,
                                 const Ranks& ranks, Term term) {
  const std::size_t width = data.width();
  std::vector<double> splitters;
  for (const Summary& summary : data.columns()) {
    const std::size_t column = splitters.size();
    const double largest =
        std::max(std::abs(term(summary.low, column)), std::abs(term(summary.high, column)));
    splitters.push_back(splitter_for(largest, data.rows()));
  }
  std::vector<Split> sums(width);
  for (std::size_t row = 0; row < values.size(); row += width) {
    for (std::size_t column = 0; column < width; ++column) {
      const Split parts = split(term(values[row + column], column), splitters[column]);
      sums[column].high += parts.high;
      sums[column].low += parts.low;
    }
  }
  const std::vector<Split> all = ranks.all_gather(sums);
  std::vector<double> means(width);
  for (std::size_t column = 0; column < width; ++column) {
    Split total{};
    for (std::size_t i = column; i < all.size(); i += width) {
      total = {total.high + all[i].high, total.low + all[i].low};
    }
    means[column] = (total.high + total.low) / static_cast<double>(data.rows());
  }
  return means;
}

}  // namespace

Data::Data(Table table, const Ranks& ranks, const Resources& resources)
    : table_{std::move(table)}, ranks_{&ranks}, resources_{resources} {
  start();
  const auto first = std::ranges::min_element(columns_, {}, &Summary::first_fault);
  if (first->first_fault != Summary::kNoFault) {
    const auto column = static_cast<std::size_t>(first - columns_.begin());
    throw InputError{fmt::format(
        "row {0}, column '{1}' (counting from 1): the value is {2}; replace it or delete the row, "
        "or give --ignore-column '{1}'",
        first->first_fault + 1, names()[column],
        std::isnan(fetch(first->first_fault, 1)[column]) ? "NaN" : "infinite")};
  }
  for (std::size_t column = 0; column < width(); ++column) {
    if (columns_[column].magnitude() <= kLargestDouble) continue;
    throw InputError{fmt::format("column '{}' reaches {:g}, whose square is too large; rescale it",
                                 names()[column], columns_[column].magnitude())};
  }
}

void Data::start() {
  engine_ = make_engine(table_.rows, rows(), *ranks_, resources_.device_bytes);
  engine_->schedule = resources_.schedule;
  columns_ = engine_->summarise();
}

std::vector<double> Data::means() const {
  std::vector<double> means;
  means.reserve(width());
  for (const Summary& column : columns_) {
    means.push_back(std::clamp(column.sum / static_cast<double>(rows()), column.low, column.high));
  }
  return means;
}

/// This rank's part of those rows.
std::vector<double> Data::copy(std::size_t first, std::size_t count) const {
  return std::visit(
      [&](auto rows) {
        const auto at = [&](std::size_t row) {
          return rows[std::clamp(row, rows.first, rows.first + rows.count) - rows.first].values;
        };
        return std::vector<double>(at(first), at(first + count));
      },
      table_.rows);
}

std::vector<double> Data::fetch(std::size_t first, std::size_t count) const {
  return ranks_->all_gather(copy(first, count));
}

void Data::replace(std::vector<double> values) {
  engine_.reset();
  table_.own(std::move(values), ranks_->share(rows()).begin);
  start();
}

void Data::standardize() {
  std::vector<double> values = copy(0, rows());
  const auto means = column_means(values, *this, *ranks_, [](double x, std::size_t) { return x; });
  const auto variances = column_means(values, *this, *ranks_, [&](double x, std::size_t column) {
    return (x - means[column]) * (x - means[column]);
  });
#pragma omp parallel for
  for (std::size_t row = 0; row < values.size(); row += width()) {
    for (std::size_t column = 0; column < width(); ++column) {
      const bool varies = columns_[column].low < columns_[column].high && variances[column] > 0;
      double& x = values[row + column];
      x = varies ? (x - means[column]) / std::sqrt(variances[column]) : 0;
    }
  }
  replace(std::move(values));
}

void Data::widen_if_needed() {
  const double largest = std::ranges::max(columns_, {}, &Summary::magnitude).magnitude();
  if (std::holds_alternative<Rows<float>>(table_.rows) &&
      (largest > kLargestFloat || largest < kSmallestFloat)) {
    replace(copy(0, rows()));
  }
}

}  // namespace funnel::analytics
