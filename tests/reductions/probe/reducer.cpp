// Uses <funnel/reduce.hpp> as a program would, and compares each pass with a plain loop.
#include <cstdio>
#include <funnel/reduce.hpp>
#include <numeric>

namespace {

using funnel::Scheme;

/// Its combine operation is unknown to Funnel, and shows a row that is missed or taken twice.
struct Bins {
  struct Combine {
    static std::uint64_t identity() { return 1; }
    static std::uint64_t combine(std::uint64_t a, std::uint64_t b) { return a * b; }
  };

  std::span<const std::uint32_t> table;
  std::size_t bins;

  [[nodiscard]] std::size_t cells() const { return bins; }
  void operator()(funnel::Row<std::uint32_t> row, auto& object) const {
    object.update(row[0] % bins, 2 * (row[2] + row.index + table[row[1] % table.size()]) + 1);
  }
};

struct PlainObject {
  std::vector<std::uint64_t> cells;
  void update(std::size_t cell, std::uint64_t value) { cells[cell] *= value; }
};

int failures = 0;

void expect(bool holds, const char* what, Scheme scheme, std::size_t rows, std::size_t bins) {
  if (holds) return;
  std::printf("wrong %s: scheme %d, %zu rows, %zu bins\n", what, static_cast<int>(scheme), rows,
              bins);
  ++failures;
}

void check(funnel::Rows<std::uint32_t> rows, std::size_t device_bytes) {
  std::vector<std::uint32_t> table(5);
  funnel::Reducer reducer{rows, device_bytes};
  bool was_uploaded = false;
  // A copy for each lane, a few for each team, and none in shared memory.
  for (const std::size_t bins : {7U, 1000U, 6000U}) {
    std::iota(table.begin(), table.end(), bins);
    const Bins reduction{table, bins};
    PlainObject plain{std::vector<std::uint64_t>(bins, 1)};
    for (std::size_t i = 0; i < rows.count; ++i) reduction(rows[i], plain);

    for (const Scheme scheme :
         {Scheme::adaptive, Scheme::uniform, Scheme::gpu, Scheme::non_uniform, Scheme::cpu}) {
      const auto holds = [&](bool is_so, const char* what) {
        expect(is_so, what, scheme, rows.count, bins);
      };
      holds(reducer.run(reduction, {.scheme = scheme, .threads = 3}) == plain.cells, "object");
      const funnel::Work& work = reducer.work();
      holds(work.cpu_rows + work.gpu_rows == rows.count, "count");
      holds((work.gpu_rows == 0) == (scheme == Scheme::cpu || rows.count == 0), "use of the GPU");
      const std::size_t room = device_bytes / rows.row_bytes();
      if (room >= rows.count && was_uploaded) holds(work.uploaded_rows == 0, "residence");
      if (scheme != Scheme::gpu) continue;
      holds(work.cpu_rows == 0, "use of the CPUs");
      holds(room >= rows.count || work.uploaded_rows >= rows.count - room, "streaming");
      was_uploaded = true;
    }
  }
}

}  // namespace

int main() {
  constexpr std::size_t kRows = 100'003;
  std::vector<std::uint32_t> values(3 * kRows);
  std::uint32_t state = 1;
  for (auto& value : values) value = (state = state * 1664525 + 1013904223) >> 8U;
  for (const std::size_t count : {std::size_t{0}, std::size_t{1}, std::size_t{257}, kRows}) {
    check({values.data(), count, 3, 1000}, 1U << 30U);
  }
  check({values.data(), kRows, 3}, 300'000);
  check({values.data(), 20, 3}, 1);
  return failures == 0 ? 0 : 1;
}
