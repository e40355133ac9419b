// kernel-checks NAME runs one check of the header library's functions, for kernels_test.cpp.
#include <cstdio>
#include <funnel/pragmas.hpp>
#include <stdexcept>
#include <string_view>

#include "mirror.hpp"
#include "reference.hpp"

namespace funnel::test {
namespace {

int checks = 0;
int failures = 0;

template <typename... Numbers>
void expect(bool is_right, const char* what, Numbers... numbers) {
  ++checks;
  if (is_right) return;
  if (++failures > 8) return;
  std::printf("wrong: %s:", what);
  (std::printf(" %zu", static_cast<std::size_t>(numbers)), ...);
  std::puts("");
}

/// The device versions run on one thread, so they get the smaller sizes.
bool suits(Way way, std::size_t products) {
  return way == Way::serial || way == Way::parallel || products <= 100'000;
}

void check_fma() {
  for (const std::size_t count : kFmaCounts) {
    for (const int iterations : {0, 1, 3}) {
      const auto before = whole_numbers<double>(count, 1, 1000);
      const auto after = expected_fma(before, iterations, 0.999, 0.1);
      for (const Way way : kWays) {
        if (!suits(way, count * 256)) continue;
        Mirror mirror{way, before};
        double* const values = mirror.data();
        FUNNEL_CALL(way, fma(values, count, iterations, 0.999, 0.1))
        expect(mirror.holds(after), "fma: way, count, iterations", way, count, iterations);
      }
    }
  }
}

/// A single row goes through the 1-D overload.
template <typename T>
void expect_convolution(const std::vector<T>& values, Size2 size, const std::vector<T>& weights,
                        Size2 taps, const std::vector<T>& expected) {
  for (const Way way : kWays) {
    if (!suits(way, size.count() * taps.count())) continue;
    // The handwritten kernels treat an unaligned input and an unaligned output each by itself.
    for (std::size_t shifts = 0; shifts < (way == Way::parallel ? 3 : 1); ++shifts) {
      Mirror input{way, values, shifts % 2};
      Mirror filter{way, weights, shifts};
      Mirror output{way, std::vector<T>(values.size(), T{0.5}), shifts / 2};
      const T* const x = input.data();
      const T* const f = filter.data();
      T* const y = output.data();
      if (size.rows == 1 && taps.rows == 1) {
        FUNNEL_CALL(way, convolve(x, y, size.columns, f, taps.columns))
      } else {
        FUNNEL_CALL(way, convolve(x, y, size, f, taps))
      }
      expect(output.holds(expected), "convolve: way, bytes, size, taps, shifts", way, sizeof(T),
             size.rows, size.columns, taps.rows, taps.columns, shifts);
    }
  }
}

template <typename T>
void check_convolve(Size2 size, Size2 taps) {
  const auto values = whole_numbers<T>(size.count(), 2);
  const auto weights = whole_numbers<T>(taps.count(), 3, 99);
  expect_convolution(values, size, weights, taps,
                     expected_convolution(values, size, weights, taps));
}

template <typename T>
void check_convolve() {
  for (const std::size_t count : kLineCounts) {
    for (const std::size_t taps : kLineTaps) check_convolve<T>({1, count}, {1, taps});
  }
  for (const Size2 size : kPlaneSizes) {
    for (const Size2 taps : kPlaneTaps) check_convolve<T>(size, taps);
  }
}

/// A single region goes through the overload without a count.
void expect_matches(const kernels::Search& search, const std::vector<double>& values,
                    const std::vector<double>& weights, const std::vector<Match>& expected) {
  for (const Way way : kWays) {
    if (!suits(way, static_cast<std::size_t>(search.flops() / 2) + search.regions * 1000)) continue;
    Mirror regions{way, values, search.templates % 2};
    Mirror templates{way, weights, search.regions % 2};
    Mirror best{way, std::vector<Match>(search.regions, {0.5, 7, 7, 7})};
    const double* const r = regions.data();
    const double* const t = templates.data();
    Match* const b = best.data();
    const kernels::Search s = search;
    if (s.regions == 1) {
      FUNNEL_CALL(way, correlate(r, s.region, t, s.pattern, s.templates, b))
    } else {
      FUNNEL_CALL(way, correlate(r, s.region, s.regions, t, s.pattern, s.templates, b))
    }
    expect(best.holds(expected), "correlate: way, region, regions, template, templates", way,
           s.region.rows, s.region.columns, s.regions, s.pattern.rows, s.pattern.columns,
           s.templates);
  }
}

void check_matches(const kernels::Search& search, const std::vector<double>& values,
                   const std::vector<double>& weights) {
  std::vector<Match> expected(search.regions);
  for (std::size_t i = 0; i < search.regions; ++i) {
    expected[i] =
        expected_match(&values[i * search.region.count()], search.region, weights, search.pattern);
  }
  expect_matches(search, values, weights, expected);
}

void check_correlate() {
  for (const kernels::Search& search : kSearches) {
    auto values = whole_numbers<double>(search.regions * search.region.count(), 4);
    auto weights = whole_numbers<double>(search.templates * search.pattern.count(), 5);
    check_matches(search, values, weights);
    // Every score is the same, and negative.
    values.assign(values.size(), 1);
    weights.assign(weights.size(), -1);
    check_matches(search, values, weights);
    // The first score is not a number.
    if (search.regions == 0 || search.offsets().count() == 1) continue;
    values[0] = NAN;
    check_matches(search, values, weights);
  }
}

/// Where rounding shows, every version still gives the CPU body's bits.
void check_same_bits() {
  const auto thirds = []<typename T>(T /*type*/, std::size_t count) {
    auto values = whole_numbers<T>(count, count, 1000);
    for (T& value : values) value /= 3;
    return values;
  };
  for (const Size2 taps : kPlaneTaps) {
    constexpr Size2 kSize{13, 20};
    const auto values = thirds(0.0F, kSize.count());
    const auto weights = thirds(0.0F, taps.count());
    std::vector<float> expected(values.size());
    cpu::convolve(values.data(), expected.data(), kSize, weights.data(), taps);
    expect_convolution(values, kSize, weights, taps, expected);
  }
  for (const kernels::Search search :
       {kernels::Search{{9, 21}, 1, {3, 4}, 7}, kernels::Search{{64, 64}, 1, {32, 32}, 5}}) {
    const auto values = thirds(0.0, search.region.count());
    const auto weights = thirds(0.0, search.templates * search.pattern.count());
    Match best{};
    cpu::correlate(values.data(), search.region, weights.data(), search.pattern, search.templates,
                   &best);
    expect_matches(search, values, weights, {best});
  }
}

/// Several threads each draw a template into a region, find it and read the match, with no wait.
void check_tasks() {
  constexpr std::size_t kRegions = 12, kTemplates = 189, kArea = 64 * 64, kPattern = 32 * 32;
  const auto weights = whole_numbers<double>(kTemplates * kPattern, 6);
  std::vector<double> values(kRegions * kArea);
  const double* const templates = weights.data();
  double* const regions = values.data();
  Match best[kRegions]{};
  // The first and last template and offset, and some between.
  const auto place = [](std::size_t i) {
    return Match{0, i * 188 / 11, static_cast<std::uint32_t>(i * 32 / 11),
                 static_cast<std::uint32_t>(i * 16 % 48)};
  };
#pragma omp target data map(to : templates[0 : weights.size()], regions[0 : values.size()], best)
#pragma omp parallel num_threads(4)
#pragma omp single
  for (std::size_t i = 0; i < kRegions; ++i) {
#pragma omp task
    {
      double* const region = regions + i * kArea;
      Match* const match = best + i;
      const Match at = place(i);
#pragma omp target teams distribute parallel for nowait depend(out : region[0]) firstprivate(at)
      for (std::size_t k = 0; k < kPattern; ++k) {
        region[(at.dv + k / 32) * 64 + at.dw + k % 32] = templates[at.id * kPattern + k];
      }
      correlate(region, {64, 64}, templates, {32, 32}, kTemplates, match);
#pragma omp target update from(match[0 : 1]) nowait depend(in : match[0])
    }
  }
  for (std::size_t i = 0; i < kRegions; ++i) {
    Match expected = place(i);
    for (std::size_t k = 0; k < kPattern; ++k) {
      expected.score += std::pow(templates[expected.id * kPattern + k], 2);
    }
    expect(best[i] == expected, "tasks: region, id, dv, dw", i, best[i].id, best[i].dv, best[i].dw);
  }
}

template <typename Call>
void expect_refusal(const char* reason, const Call& call) {
  try {
    call();
    expect(false, reason);
  } catch (const std::invalid_argument& error) {
    expect(std::string_view{error.what()}.find(reason) != std::string_view::npos, error.what());
  }
}

// Both the CPU body and the launching version throw.
#define EXPECT_REFUSAL(reason, function, ...)             \
  expect_refusal(reason, [&] { function(__VA_ARGS__); }); \
  expect_refusal(reason, [&] { launch_##function(__VA_ARGS__); })

void check_refusals() {
  constexpr auto kNegative = static_cast<std::size_t>(-3);
  double x[16]{}, y[16]{}, f[4]{};
  double* const null = nullptr;
  Match best{};
  EXPECT_REFUSAL("iterations is negative", fma, x, 4, -1, 1, 1);
  EXPECT_REFUSAL("is it negative?", fma, x, kNegative, 1, 1, 1);
  EXPECT_REFUSAL("null", fma, null, 4, 1, 1, 1);
  EXPECT_REFUSAL("filter is empty", convolve, x, y, 16, f, 0);
  EXPECT_REFUSAL("is it negative?", convolve, x, y, {kNegative, 4}, f, {2, 2});
  EXPECT_REFUSAL("overlaps the input", convolve, x, x + 7, 8, f, 3);
  EXPECT_REFUSAL("overlaps the filter", convolve, x, y, 8, y + 7, 3);
  EXPECT_REFUSAL("null", convolve, x, null, 8, f, 3);
  EXPECT_REFUSAL("no template", correlate, x, {4, 4}, f, {2, 2}, 0, &best);
  EXPECT_REFUSAL("templates are empty", correlate, x, {4, 4}, f, {0, 2}, 1, &best);
  EXPECT_REFUSAL("larger than a region", correlate, x, {8, 2}, f, {1, 3}, 1, &best);
  EXPECT_REFUSAL("is it negative?", correlate, x, {4, 4}, kNegative, f, {2, 2}, 1, &best);
  EXPECT_REFUSAL("null", correlate, x, {4, 4}, f, {2, 2}, 1, nullptr);
}

/// Each of these ends the program.
void misuse(std::string_view name) {
  double x[16]{}, y[16]{}, f[4]{};
  Match best{};
#pragma omp target data map(to : x, y[0 : 8], f)
#pragma omp parallel num_threads(1)
  {
    double elsewhere[4]{};
    if (name == "unmapped-fma") fma(elsewhere, 4, 1, 1, 1);
    if (name == "unmapped-convolve") convolve(x, y, 16, f, 3);
    if (name == "unmapped-correlate") correlate(x, {4, 4}, f, {2, 2}, 1, &best);
    if (name == "in-place-on-device") {
#pragma omp target
      convolve(x, x, 16, f, 3);
    }
  }
}

int run(std::string_view name) {
  if (name == "fma") check_fma();
  if (name == "convolve-float") check_convolve<float>();
  if (name == "convolve-double") check_convolve<double>();
  if (name == "correlate") check_correlate();
  if (name == "same-bits") check_same_bits();
  if (name == "tasks") check_tasks();
  if (name == "refusals") check_refusals();
  if (checks == 0) misuse(name);
  std::printf("%d of %d checks failed\n", failures, checks);
  return failures == 0 && checks != 0 ? 0 : 3;
}

}  // namespace
}  // namespace funnel::test

int main(int argc, char** argv) { return funnel::test::run(argc == 2 ? argv[1] : ""); }
