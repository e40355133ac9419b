#include "engine/engine.hpp"

#include <algorithm>
#include <bit>
#include <funnel/reduce.hpp>

#include "engine/reductions.hpp"

namespace funnel::analytics {
namespace {

template <typename T>
class TypedEngine final : public Engine {
 public:
  TypedEngine(Rows<T> rows, std::size_t total_rows, const Ranks& ranks, std::size_t device_bytes)
      : reducer_{rows, device_bytes}, ranks_{&ranks}, width_{rows.width}, total_rows_{total_rows} {}

  std::vector<Summary> summarise() override { return run(Summarise{width_}); }

  std::vector<double> assign(std::span<const double> centres,
                             std::span<const Summary> columns) override {
    std::vector<Coordinates<T>> table = grouped(centres);
    for (const Summary& column : columns) {
      table.emplace_back().of[0] = static_cast<T>(splitter_for(column.magnitude(), total_rows_));
    }
    const auto mark_shift = std::max(32U, 11 + static_cast<unsigned>(std::bit_width(total_rows_)));
    return run(Assign<T>{table, centres.size() / width_, {width_}, mark_shift});
  }

  Winner race(std::span<const double> centres, std::uint64_t seed) override {
    const std::vector<Coordinates<T>> table = grouped(centres);
    return run(Race<T>{table, table.size() / width_, seed}).front();
  }

  std::vector<double> scatter(std::span<const double> means) override {
    return width_ >= 8 ? scatter_by<8>(means) : scatter_by<1>(means);
  }

  const Work& work() const override { return reducer_.work(); }

 private:
  template <Reduction R>
  std::vector<Cell<R>> run(const R& reduction) {
    return reducer_.run(reduction, *ranks_, schedule);
  }

  std::vector<Coordinates<T>> grouped(std::span<const double> centres) const {
    const std::size_t count = centres.size() / width_;
    const Coordinates<T> far{std::numeric_limits<T>::infinity() + Group<T>{}};
    std::vector table(reduce::divide_up(count, kGroup) * width_, far);
    for (std::size_t i = 0; i < centres.size(); ++i) {
      const std::size_t centre = i / width_;
      table[centre / kGroup * width_ + i % width_].of[centre % kGroup] = static_cast<T>(centres[i]);
    }
    return table;
  }

  /// The squares cover the lower triangle. The last ones overlap their neighbours, so that none
  /// reaches past the matrix.
  template <std::size_t Edge>
  std::vector<double> scatter_by(std::span<const double> means) {
    std::vector<Square<Edge>> squares;
    for (std::size_t top = 0; top < width_; top += Edge) {
      for (std::size_t left = 0; left <= top; left += Edge) {
        Square<Edge> square{std::min(top, width_ - Edge), std::min(left, width_ - Edge), {}, {}};
        std::ranges::copy(means.subspan(square.top, Edge), square.top_means);
        std::ranges::copy(means.subspan(square.left, Edge), square.left_means);
        squares.push_back(square);
      }
    }
    const std::vector<double> cells = run(Scatter<Edge>{squares});
    std::vector<double> matrix(width_ * width_);
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      const Square<Edge>& square = squares[cell / (Edge * Edge)];
      const std::size_t i = square.top + cell / Edge % Edge;
      const std::size_t j = square.left + cell % Edge;
      matrix[i * width_ + j] = matrix[j * width_ + i] = cells[cell];
    }
    return matrix;
  }

  Reducer<T> reducer_;
  const Ranks* ranks_;
  std::size_t width_;
  std::size_t total_rows_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const AnyRows& rows, std::size_t total_rows, const Ranks& ranks,
                                    std::size_t device_bytes) {
  return std::visit(
      [&]<typename T>(Rows<T> typed) -> std::unique_ptr<Engine> {
        return std::make_unique<TypedEngine<T>>(typed, total_rows, ranks, device_bytes);
      },
      rows);
}

}  // namespace funnel::analytics
