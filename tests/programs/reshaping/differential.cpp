// Prints a hash of what each of many kernels computes. Every value is exact, so no hash depends on
// the order of a reduction, and the output is the same whether or not the kernels are reshaped.
// Usage: differential SEED [long]. With `long`, some loops have more than 2^31 iterations.
// `differential rounding` instead prints a sum that does depend on its order, once for each launch.
#include <omp.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

// The loops mix integer types on purpose.
#pragma clang diagnostic ignored "-Wconversion"

namespace {

using Hash = std::uint64_t;

constexpr Hash mixed(Hash value) { return (value + 1) * 0x9e3779b97f4a7c15 ^ (value >> 7); }

template <typename... Values>
void show(const char* name, long trips, Values... values) {
  std::printf("%s %ld:", name, trips);
  (std::printf(" %s", std::to_string(values).c_str()), ...);
  std::printf("\n");
}

Hash hash_of(const std::vector<Hash>& cells) {
  Hash hash = 0;
  for (const Hash cell : cells) hash = mixed(hash) + cell;
  return hash;
}

// An iteration that runs twice, or a stray one, changes a cell.
template <typename Index>
void counted(const char* name, long trips, Index first, Index step) {
  const auto end = static_cast<Index>(first + trips * step);
  std::vector<Hash> all(trips + 1);
  Hash *cells = all.data(), sum = 0;
#pragma omp target teams distribute parallel for map(tofrom : cells[ : trips + 1])
  for (Index i = first; i < end; i += step) cells[(i - first) / step] += mixed(i);
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (Index i = end; i > first; i -= step) sum += mixed(i);
  show(name, trips, hash_of(all), sum);
}

void collapsed(int rows, long columns, int step) {
  const long count = rows * columns * 3;
  std::vector<Hash> all(count + 1);
  Hash *cells = all.data(), sum = 0, triangle = 0;
#pragma omp target teams distribute parallel for collapse(2) map(tofrom : cells[ : count + 1])
  for (int y = -2; y < rows - 2; ++y)
    for (long x = columns * step; x > 0; x -= step)
      cells[(y + 2) * columns + x / step] += mixed(x) + y;
  const auto depth = static_cast<unsigned>(std::min(step, 3));
#pragma omp target teams distribute parallel for collapse(3) reduction(+ : sum) \
    map(tofrom : cells[ : count + 1])
  for (unsigned z = 0; z < depth; ++z)
    for (int y = 0; y < rows; ++y)
      for (long x = 0; x < columns; ++x)
        sum += cells[(z * rows + y) * columns + x] += mixed(x) * (y + 1) + z;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : triangle)
  for (int y = 0; y < rows; ++y)
    for (int x = y; x < rows; ++x) triangle += mixed(x) * (y + 1);
  show("collapse", count, hash_of(all), sum, triangle);
}

void operators(int n) {
  long sum = 5, product = 3;
  unsigned all = ~0U, any = 0, odd = 9;
  short least = 30000;
  signed char most = -100;
  bool each = true, some = false;
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(* : product) \
    reduction(& : all) reduction(| : any) reduction(^ : odd) reduction(min : least)        \
    reduction(max : most) reduction(&& : each) reduction(|| : some)
  for (int i = 0; i < n; ++i) {
    const auto bits = static_cast<unsigned>(mixed(i) >> 20);
    sum += bits, product *= i % 1000 == 0 ? -1 : 1, odd ^= bits;
    all &= ~(1U << i / 40000), any |= 1U << i / 40000;
    least = std::min(least, static_cast<short>(bits));
    most = std::max(most, static_cast<signed char>(i / 10000));
    each = each && i != 1000, some = some || i == 40000;
  }
  show("operators", n, sum, product, all, any, odd, least, most, each, some);

  float ones = 1, largest = -1;
  double halves = 0.5, smallest = 1e9;
#pragma omp target teams loop reduction(+ : ones, halves) reduction(max : largest) \
    reduction(min : smallest)
  for (int i = 0; i < n; ++i) {
    const auto value = static_cast<float>(i * 2654435761U >> 12);
    ones += 1, halves += value / 2;
    largest = std::max(value, largest);
    smallest = std::min<double>(value, smallest);
  }
  show("floating point", n, ones, halves, largest, smallest);
}

struct Peak {
  Hash value = 0;
  int place = -1;
};
#pragma omp declare reduction(highest:Peak : omp_out =                             \
                                  omp_in.value > omp_out.value ? omp_in : omp_out) \
    initializer(omp_priv = omp_orig)

void aggregates(int n) {
  std::array<int, 12> all{1, 2, 3};
  int* bins = all.data();
  long whole[3]{};
  Peak peak;
#pragma omp target teams distribute parallel for map(tofrom : bins[ : 12]) \
    reduction(+ : bins[2 : 9], whole) reduction(highest : peak)
  for (int i = 0; i < n; ++i) {
    ++bins[2 + mixed(i) % 9];
    whole[i % 3] += i;
    if (mixed(i) > peak.value) peak = {mixed(i), i};
  }
  show("aggregates", n, hash_of({all.begin(), all.end()}), whole[0], whole[2], peak.place);
}

#define PRAGMA(text) _Pragma(#text)
// NOLINTBEGIN(bugprone-macro-parentheses): a clause cannot stand in parentheses.
#define SUM_WITH(clauses)                                                       \
  {                                                                             \
    Hash sum = 7;                                                               \
    PRAGMA(omp target teams distribute parallel for reduction(+ : sum) clauses) \
    for (int i = 0; i < n; ++i) sum += mixed(i);                                \
    show(#clauses, n, sum);                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

void clauses(int n, int teams, int threads) {
  SUM_WITH(num_teams(1))
  SUM_WITH(num_teams(16384))
  SUM_WITH(num_teams(teams) thread_limit(threads))
  SUM_WITH(thread_limit(33))
  SUM_WITH(num_threads(64))
  SUM_WITH(schedule(static))
  SUM_WITH(schedule(static, 7) num_teams(teams))
  SUM_WITH(dist_schedule(static, 300))
  SUM_WITH(if (parallel : n % 2 == 0))

  Hash sum = 1;
#pragma omp target teams reduction(+ : sum) map(tofrom : sum)
#pragma omp distribute parallel for reduction(+ : sum)
  for (int i = 0; i < n; ++i) sum += mixed(i);
  show("apart", n, sum);
}

// These see the grid, which must therefore be LLVM's.
void observers(int n, int teams) {
  std::vector<Hash> all(n + 1);
  Hash *cells = all.data(), sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(tofrom : cells[ : n + 1])
  for (int i = 0; i < n; ++i) sum += cells[i] = omp_get_team_num() * 1024 + omp_get_thread_num();
  int count = 0;
#pragma omp target teams distribute parallel for firstprivate(count) map(tofrom : cells[ : n + 1])
  for (int i = 0; i < n; ++i) cells[i] += ++count;
  // LLVM copies a lastprivate variable out from every thread of the last team.
  Hash last = 0;
#pragma omp target teams distribute parallel for lastprivate(last) reduction(+ : sum) \
    map(tofrom : last) num_teams(teams) thread_limit(1)
  for (int i = 0; i < n; ++i) sum += last = mixed(i);
  show("observers", n, hash_of(all), sum, n != 0 ? last : 0);
}

void long_loops(unsigned extra) {
  const long trips = (1L << 31) + extra;
  Hash sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (long i = 0; i < trips; ++i) sum += mixed(i);
  show("long", trips, sum);
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (unsigned i = 0; i < static_cast<unsigned>(trips); ++i) sum += mixed(i);
  show("unsigned", trips, sum);

  const int side = 70000 + static_cast<int>(extra % 100);
  Hash cells[64]{};
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : sum)
  for (int y = 0; y < side; ++y)
    for (int x = 0; x < side; ++x) sum += mixed(x) * (y + 1);
  const int near_end = INT32_MAX - (1 << 20);
#pragma omp target teams distribute parallel for map(tofrom : cells)
  for (int i = 0; i < near_end; ++i) {
    if (near_end - i <= 32 || i < 32) cells[i < 32 ? i : 31 + near_end - i] += mixed(i);
  }
  show("square", long{side} * side, sum, hash_of({cells, cells + 64}));
}

void rounding() {
  for (int launch = 0; launch < 12; ++launch) {
    float sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 300000; ++i) sum += static_cast<float>(static_cast<int>(mixed(i) >> 32));
    std::printf("%a\n", sum);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (std::string{argv[1]} == "rounding") return rounding(), 0;
  std::minstd_rand random{static_cast<unsigned>(std::stoul(argv[1]))};
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  const bool is_long = argc > 2;
  std::vector<int> counts{0, 1, 31, 257, 1009, up_to(4000)};
  if (is_long) counts.insert(counts.end(), {65537, 262147, up_to(300000), 1000003});
  for (const int n : counts) {
    counted<int>("int", n, -up_to(1000), up_to(5));
    counted<unsigned>("unsigned", n, 3000000000U, up_to(5));
    counted<long>("long", n, -(1L << 40), up_to(1 << 20));
    counted<std::uint64_t>("size", n, up_to(9), up_to(5));
    counted<short>("short", n % 5000, static_cast<short>(-up_to(9)), static_cast<short>(up_to(5)));
    const int rows = up_to(is_long ? 700 : 20);
    collapsed(rows, (n + rows - 1) / rows, up_to(4));
    operators(n);
    aggregates(n);
    // With the most, there are more teams than records for their results.
    const int teams = std::array{1, 3, 1025, is_long ? 70001 : 200}.at(random() % 4);
    clauses(n, teams, std::array{1, 31, 96, 200, 512}.at(random() % 5));
    observers(n, teams);
  }
  if (is_long) long_loops(up_to(100000));
}
