// What a reduction is made of: rows, a combine operation, and a function of one row.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

namespace funnel {

/// One item.
template <typename T>
struct Row {
  const T* values;
  std::size_t width;
  std::size_t index;

  [[nodiscard]] constexpr const T& operator[](std::size_t column) const { return values[column]; }
};

/// `count` rows of `width` values each, one after another.
template <typename T>
struct Rows {
  const T* values = nullptr;
  std::size_t count = 0;
  std::size_t width = 1;
  /// The index of the first, where these are part of a larger table.
  std::size_t first = 0;

  [[nodiscard]] constexpr Row<T> operator[](std::size_t i) const {
    return {values + i * width, width, first + i};
  }
  [[nodiscard]] constexpr Rows part(std::size_t begin, std::size_t size) const {
    return {values + begin * width, size, width, first + begin};
  }
  [[nodiscard]] constexpr std::size_t row_bytes() const { return width * sizeof(T); }
};

template <typename T>
Rows(const T*, std::size_t, std::size_t = 1, std::size_t = 0) -> Rows<T>;

template <typename T>
struct Sum {
  static constexpr T identity() { return T{}; }
  static constexpr T combine(T a, T b) { return a + b; }
};

template <typename T>
struct Min {
  static constexpr T identity() {
    using Limits = std::numeric_limits<T>;
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  }
  static constexpr T combine(T a, T b) { return b < a ? b : a; }
};

template <typename T>
struct Max {
  static constexpr T identity() {
    using Limits = std::numeric_limits<T>;
    return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  }
  static constexpr T combine(T a, T b) { return a < b ? b : a; }
};

/// The type of one cell of a reduction's object.
template <typename R>
using Cell = decltype(R::Combine::identity());

/// Its object is `cells()` cells, and its `operator()(row, object)` calls
/// `object.update(cell, value)`. `Combine` must be associative and commutative. Data that the
/// function looks up goes in a `std::span` named `table`; no other member may point anywhere.
template <typename R>
concept Reduction = std::is_trivially_copyable_v<R> && std::is_trivially_copyable_v<Cell<R>> &&
                    requires(const R reduction, Cell<R> cell) {
                      { reduction.cells() } -> std::convertible_to<std::size_t>;
                      { R::Combine::combine(cell, cell) } -> std::same_as<Cell<R>>;
                    };

/// For objects of which each row updates every cell. The function is called once for each tile of
/// `kTileCells` cells, which `object.tile()` names, and counts cells from that tile's start.
template <typename R>
concept TiledReduction = Reduction<R> && (R::kTileCells > 0);

/// Combines `from` into `into`, cell by cell.
template <Reduction R>
void merge(std::span<Cell<R>> into, std::span<const Cell<R>> from) {
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = R::Combine::combine(into[i], from[i]);
}

namespace reduce {

/// One tile of an object, which the compiler keeps in registers.
template <TiledReduction R>
class Tile {
 public:
  [[gnu::always_inline]] Tile(std::size_t tile, const Cell<R>* object) : tile_{tile} {
#pragma unroll
    for (std::size_t i = 0; i < R::kTileCells; ++i) cells_[i] = object[tile * R::kTileCells + i];
  }

  [[nodiscard]] std::size_t tile() const { return tile_; }

  [[gnu::always_inline]] void update(std::size_t cell, Cell<R> value) {
    cells_[cell] = R::Combine::combine(cells_[cell], value);
  }

  /// `update(cell, a * b)` as one instruction, where the processor has it.
  [[gnu::always_inline]] void update_product(std::size_t cell, Cell<R> a, Cell<R> b)
    requires std::same_as<typename R::Combine, Sum<Cell<R>>>
  {
    cells_[cell] += a * b;
  }

  [[gnu::always_inline]] void store(Cell<R>* object) const {
#pragma unroll
    for (std::size_t i = 0; i < R::kTileCells; ++i) object[tile_ * R::kTileCells + i] = cells_[i];
  }

 private:
  std::size_t tile_;
  Cell<R> cells_[R::kTileCells];
};

constexpr std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

}  // namespace reduce
}  // namespace funnel
