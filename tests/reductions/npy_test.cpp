#include <cmath>

#include "analytics.hpp"

namespace funnel::test {
namespace {

using Npy = Reading;

TEST_F(Npy, EveryLayoutGivesTheSameRows) {
  const std::string doubles = bytes_of<double>({1, -2, 300, 4, 5, 6});
  std::string swapped = bytes_of<float>({6, 5, 4, 300, -2, 1});
  std::ranges::reverse(swapped);
  for (const std::string& file : {
           npy_header("<f8", "(2, 3)") + doubles,
           npy_header("<f8", "(2L, 3L)", false, 2) + doubles,
           npy_header("<f4", "(2, 3)", false, 3) + bytes_of<float>({1, -2, 300, 4, 5, 6}),
           npy_header(">f4", "(2, 3)") + swapped,
           npy_header("<f8", "(2, 3)", true) + bytes_of<double>({1, 4, -2, 5, 300, 6}),
           npy_header("<i2", "(2, 3)") + bytes_of<std::int16_t>({1, -2, 300, 4, 5, 6}),
           npy_header("<i8", "(2, 3)") + bytes_of<std::int64_t>({1, -2, 300, 4, 5, 6}),
           npy_header("<f2", "(2, 3)") +
               bytes_of<std::uint16_t>({0x3c00, 0xc000, 0x5cb0, 0x4400, 0x4500, 0x4600}),
       }) {
    expect_values(file, {{1, -2, 300}, {4, 5, 6}});
  }
  expect_values(npy_header("|u1", "(2,)") + "\x07\xff", {{7}, {255}});
  expect_values(npy_header("<f8", "(2, 3)") + doubles, {{1, 300}, {4, 6}},
                {"--ignore-column", "2"});
}

TEST_F(Npy, FloatsWhoseSquaresLeaveTheRangeAreWidened) {
  for (const float x : {0x1p100F, 0x1p-100F}) {
    const std::string file = npy_header("<f4", "(3,)") + bytes_of<float>({x, 8 * x, 7 * x});
    EXPECT_EQ(json_of(cluster(file, {"--k", "2", "--init", "first"})).at("sizes"), Json({1, 2}));
  }
}

TEST_F(Npy, FaultsAreNamedWithTheirPlace) {
  const std::string header = npy_header("<f8", "(2, 2)");
  const std::string values = bytes_of<double>({1, 2, 3, 4});
  expect_refusal(header + values.substr(0, 20), "truncated in row 2");
  expect_refusal(header.substr(0, 40), "truncated inside its .npy header");
  expect_refusal(header + values + "abc", "3 more bytes");
  expect_refusal(header + bytes_of<double>({1, 2, NAN, 4}), "row 2, column '1' (counting from 1)");
  expect_refusal(header + bytes_of<double>({1, -HUGE_VAL, NAN, 4}), "the value is infinite");
  expect_refusal(npy_header("<f8", "(4611686018427387904, 4)") + values, "truncated in row 2");
  expect_refusal(npy_header("<f8", "(1, 2, 2)") + values, "the shape (1, 2, 2)");
  expect_refusal(npy_header("<f8", "(0, 2)"), "no values");
  expect_refusal(npy_header("<f8", "(-2, 2)") + values, "no valid 'shape'");
  expect_refusal(npy_header("<c16", "(2,)") + values, "type '<c16'");
  expect_refusal(npy_header("<f8", "(2, 2)", false, 4) + values, "version 4");
  expect_refusal("PK\3\4", "is an archive");
}

}  // namespace
}  // namespace funnel::test
