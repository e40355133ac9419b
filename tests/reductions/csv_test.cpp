#include "analytics.hpp"

namespace funnel::test {
namespace {

using Csv = Reading;

TEST_F(Csv, EveryWayOfSavingGivesTheSameRows) {
  for (const char* text : {
           "1.5,-2\n30,0.25\n",
           "a,b\r\n1.5,-2\r\n30,0.25",
           "\ufeff1.5,-2\r30,0.25\r",
           "a;b\n1,5;-2\n30;0,25\n",
           "sep=;\n1,5;-2\n30;0,25\n",
           "a b\tc\n1,5\t-2\n30\t0,25\n",
           "# a b\n1.5e+00   -2.0e+00\n  3.0e+01 2.5e-01 \n",
           "Results; of \"today\"\nYear,2024\n\na,b\n\n1.5,-2\n,\n30,0.25\n\n",
           "Title,,\na,b,\nm,kg,\n1.5,-2,\n30,0.25,\n",
           "\"a\",\"b\"\n\"1,5\",\"-2\"\n\"30\",\"0,25\"\n",
           "a,kind,b\n1.5,\"x, \"\"y\"\"\nz\",-2\n30,,0.25\n",
           "setosa,1.5,-2\nvirginica,30,0.25\n",
           ",a,b\n0,1.5,-2\n1,30,0.25\n",
           "a, b\n +1.5 , \u22122\n# a remark\n3e1, .25\n",
       }) {
    expect_values(text, {{1.5, -2}, {30, 0.25}});
  }
}

TEST_F(Csv, Utf16IsConverted) {
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char c : std::string{"a\tb\r\n1.5\t7\r\n"}) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  expect_values(little, {{1.5, 7}});
  expect_values(big, {{1.5, 7}});
  expect_refusal(little.substr(0, 9), "byte 9: the UTF-16 text is cut off");
}

TEST_F(Csv, ColumnsAreIgnoredByNameOrNumber) {
  expect_values("a,b,c\n1,NaN,3\n4,,6\n", {{1}, {4}},
                {"--ignore-column", "b", "--ignore-column", "3"});
  expect_refusal("a,b\n1,2\n", "no column 'c' to ignore; give a number from 1 to 2, or one of 'a'",
                 {"--k", "1", "--ignore-column", "c"});
}

TEST_F(Csv, WhatIsLeftOutIsSaid) {
  const Outcome outcome = cluster("Flowers\na,kind\n1,x\n", {"--k", "1"});
  EXPECT_THAT(outcome.err, testing::HasSubstr("passed over line 1"));
  EXPECT_THAT(outcome.err, testing::HasSubstr("left out column 'kind'"));
}

TEST_F(Csv, AmbiguityNeedsAnOption) {
  expect_refusal("a;b\n1,234;7\n", "line 2, column 'a': '1,234' may have a decimal mark or a thou");
  expect_values("a;b\n1,234;7\n", {{1.234, 7}}, {"--decimal", "comma"});
  expect_refusal("a;b\n1.234;7\n", "--decimal point");
  expect_refusal("0,1,2\n1.5,7,9\n", "line 1 counts up in whole numbers");
  expect_values("0,1,2\n1.5,7,9\n", {{1.5, 7, 9}}, {"--header", "yes"});
  expect_values("0,1,2\n1.5,7,9\n", {{0, 1, 2}, {1.5, 7, 9}}, {"--header", "no"});
  expect_refusal("x\n1,5\n7,25\n", "line 1 has one name");
  expect_values("x\n1,5\n7,25\n", {{1.5}, {7.25}}, {"--delimiter", ";"});
}

TEST_F(Csv, FaultsAreNamedWithTheirPlace) {
  for (const auto& [text, message] : std::vector<std::pair<const char*, const char*>>{
           {"a,b,c\n1,2,4\n\n4,5\n7,8,9\n",
            "line 4 is ragged: it has 2 fields, and the header has 3"},
           {"1,5\n3,4\n5,6,7\n", "line 3 is ragged: it has 3 fields"},
           {"7\n1,5\n3,4\n", "line 1 is ragged"},
           {"a,b\n1,2\n,4\n", "line 3, column 'a': the cell is empty"},
           {"a,b\n1,\n3,\n", "line 2, column 'b': the cell is empty"},
           {"a,b\r\n1,2\r\n3,NaN\r\n", "line 3, column 'b': 'NaN' is not a finite number"},
           {"NA,NA\n1,5\n", "line 1, column '1': 'NA' is not a finite number"},
           {"1,x2\n3,7\n5,9\n", "line 1, column '2': 'x2' is not a number"},
           {"a,b\n1,x\n2,y\n3,4\n", "line 4, column 'b': '4' is a number"},
           {"a,b\n\"1,234.5\",2\n", "line 2, column 'a': '1,234.5' has a thousands separator"},
           {"a;b\n1 234,5;2\n", "'1 234,5' has a thousands separator"},
           {"a,b\n\"1,234\",2.5\n", "line 2, column 'b': '2.5' has a '.', but line 2"},
           {"a,b\n1e999,2\n", "outside the range"},
           {"a,b\n1e200,2\n", "column 'a' reaches 1e+200"},
           {"a,b\n1,\"x\n2,\"y\"\n3,\"z\"\n", "line 2: a quote is opened and not closed"},
           {"a,b\nx,1\ny,2\nTotal,3\n", "line 4, column 'a': 'Total' marks the last row"},
           {"a,b\n", "has no rows of numbers"},
           {"", "is empty"},
       }) {
    expect_refusal(text, message);
  }
}

TEST_F(Csv, TooFewRowsForK) {
  expect_refusal("1\n5\n", "--k is 3, but there are only 2 rows", {"--k", "3"});
  expect_refusal("1\n5\n1\n", "--k is 3, but only 2 of the rows are distinct", {"--k", "3"});
  EXPECT_EQ(cluster("1\n", {"--k", "0"}).status, 2);
  EXPECT_EQ(cluster("1\n", {"--k", "-1"}).status, 2);
}

}  // namespace
}  // namespace funnel::test
