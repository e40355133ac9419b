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
           "a|b\n1,5|-2\n30|0,25\n\x1a",
           "1,5 -2\n30 0,25\n",
           "Title, with, commas\n1,5;-2,0\n30,0;0,25\n",
           "Smith, J;1,5;-2\nJones, K;30;0,25\n",
           "id,a,b\ngi|101|ref,1.5,-2\ngi|205|ref,30,0.25\n",
           "id\ta\tb\nx;1;y\t1.5\t-2\nx;2;y\t30\t0.25\n",
           "Sample 1 a,1.5,-2\nSample 2 b,30,0.25\n",
           "Gr\xf6\xdf\xe9,a,b\nx\xe9,1.5,-2\ny,30,0.25\n",
           "Na,K\n1.5,-2\n30,0.25\n",
           "RI,NA\n1.5,-2\n30,0.25\n",
           "# made by me, today, at 5\n1.5,-2\n#7,8\n# 9,1\n30,0.25\n",
           "# run 1\n# run 2\n# run 3\n# run 4\n# run 5\n1.5,-2\n30,0.25\n",
           "id,a,b\n#1,1.5,-2\n#2,30,0.25\n",
           "id,a,b\nx,1.5,-2\n# y,7,7\nz,30,0.25\n",
           "rating,a,b\naverage,1.5,-2\naverage,30,0.25\n",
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

TEST_F(Csv, TextIsDecodedAcrossItsPieces) {
  std::string euros;
  for (int i = 0; i < 50'000; ++i) euros += "€";
  expect_values(euros + ",a,b\n1,1.5,2\n", {{1.5, 2}}, {"--ignore-column", "1"});
  const Json json = json_of(cluster(euros + "\n1.5\n", {"--k", "1"}));
  EXPECT_TRUE(json.at("columns").at(0) == euros);
}

TEST_F(Csv, TheHeaderIsFoundAmongCommentsAndTitles) {
  std::string notes;
  for (int i = 0; i < 250; ++i) notes += "# note\n";
  for (const std::string& start :
       Words{"a,b\n# units: cm\n", notes + "a,b\n", "# a,b\n", "# x,y\na,b\n", "a,b\nm,kg\n",
             ",Group\na,b\n", "Author,me\n\na,b\n"}) {
    EXPECT_EQ(json_of(cluster(start + "1.5,2\n", {"--k", "1"})).at("columns"),
              Json(Words{"a", "b"}))
        << start;
  }
}

TEST_F(Csv, AHeaderOfNumbersNeedsAnOption) {
  const std::string fractions = "\na,0.11,0.52,0.33\nb,0.24,0.15,0.76\n";
  const std::string counts = "\na,5000,100,300\nb,20,9000,70\n";
  for (const std::string& text :
       {"sample,400,410,420" + fractions, "country,2022,2021,2020" + fractions,
        "nm,400.5,410.5,420.5" + fractions, "gene,7157,672,1956" + fractions,
        "dose,0.1,0.2,0.5" + fractions, "nm,400,400,410" + fractions,
        "country,2000,2010,2005" + counts, "hours,0,6,24" + counts, ",7,3,5" + counts}) {
    expect_refusal("Title\n" + text, "give --header yes if they are, or --header no");
    EXPECT_EQ(json_of(cluster("Title\n" + text, {"--k", "1", "--header", "yes"})).at("rows"), 2);
    EXPECT_EQ(json_of(cluster("Title\n" + text, {"--k", "1", "--header", "no"})).at("rows"), 3);
  }
  expect_refusal("# by me, today\n400,410\n0.5,0.1\n", "--skip-lines 1 --header yes");
  expect_values("1,2,3\n4,5,6\n", {{1, 2, 3}, {4, 5, 6}});
  expect_values("0,0\n0.5,1\n", {{0, 0}, {0.5, 1}});
  expect_values("5.1,3.5,1.4,0.2,x\n4.9,3,1.4,0.2,x\n", {{5.1, 3.5, 1.4, 0.2}, {4.9, 3, 1.4, 0.2}});
}

TEST_F(Csv, RealDataNeedsNoHeader) {
  for (const auto& [name, rows] : {std::pair{"iris", 150}, {"wine", 178}, {"digits", 1797}}) {
    const std::string text = read_file(data_set(name));
    EXPECT_EQ(json_of(cluster(text.substr(text.find('\n')), {"--k", "1"})).at("rows"), rows);
  }
}

TEST_F(Csv, ASummaryRowNeedsAnOption) {
  for (const char* text : {"n,a\nx,1\ny,3\nAverage,2\nTotal,4\n", "n,a\nTOTAL:,4\nx,1\ny,3\n",
                           "n,a\nx,1\nSubtotal,1\ny,3\nSubtotal,3\n"}) {
    expect_refusal(text, "marks the row as a summary; give --summaries drop or keep");
    expect_values(text, {{1}, {3}}, {"--summaries", "drop"});
  }
  expect_values("n,a\nShell,1\nTotal,3\n", {{1}, {3}}, {"--summaries", "keep"});
}

TEST_F(Csv, AFieldThatExceedsMemoryIsNotBlamedOnAQuote) {
  // Where memory runs out depends on the size of the libraries, so several limits are tried.
  constexpr std::size_t kBytes = 60'000'000;
  std::string text = "t,a\n", messages;
  const std::string file = file_with(text.append(kBytes, 'x').append(",1\ny,2\n"));
  for (int mebibytes = 200; mebibytes <= 400; mebibytes += 25) {
    messages += run({"sh", "-c", R"(ulimit -v "$2"; exec "$0" "$1")", program("funnel-pca"), file,
                     std::to_string(mebibytes * 1024)},
                    {{"FUNNEL_DRIVER", "emulator"}, {"OMP_NUM_THREADS", "1"}})
                    .err;
  }
  EXPECT_THAT(messages, HasSubstr("out of memory"));
  EXPECT_THAT(messages, testing::Not(HasSubstr("quote")));
}

TEST_F(Csv, ColumnsAreIgnoredByNameOrNumber) {
  expect_values("a,b,c\n1,NaN,3\n4,,6\n", {{1}, {4}},
                {"--ignore-column", "b", "--ignore-column", "3"});
  expect_refusal("a,b\n1,2\n", "no column 'c' to ignore; give a number from 1 to 2, or one of 'a'",
                 {"--k", "1", "--ignore-column", "c"});
}

TEST_F(Csv, WhatIsLeftOutIsSaid) {
  const Outcome outcome =
      cluster("Flowers\na,kind\n1,x\n# 2,y\n3,Total\n#end\n", {"--k", "1", "--summaries", "drop"});
  EXPECT_THAT(outcome.err, HasSubstr("passed over line 1, as a title"));
  EXPECT_THAT(outcome.err, HasSubstr("passed over line 4, line 6, as a comment"));
  EXPECT_THAT(outcome.err, HasSubstr("passed over line 5, as a summary"));
  EXPECT_THAT(outcome.err, HasSubstr("left out column 'kind'"));
}

TEST_F(Csv, AmbiguityNeedsAnOption) {
  expect_refusal("a;b\n1,234;7\n", "line 2, column 'a': '1,234' may have a decimal mark or a thou");
  expect_values("a;b\n1,234;7\n", {{1.234, 7}}, {"--decimal", "comma"});
  expect_refusal("a;b\n1.234;7\n", "--decimal point");
  expect_refusal("0,1,2\n1.5,7,9\n", "line 1 is unlike the rows below");
  expect_values("0,1,2\n1.5,7,9\n", {{1.5, 7, 9}}, {"--header", "yes"});
  expect_values("0,1,2\n1.5,7,9\n", {{0, 1, 2}, {1.5, 7, 9}}, {"--header", "no"});
  expect_refusal("x\n1,5\n7,25\n", "line 1 has one name");
  expect_values("x\n1,5\n7,25\n", {{1.5}, {7.25}}, {"--delimiter", ";"});
  expect_refusal("x\n1 234\n7 250\n", "line 1 has one name");
  expect_refusal("gi|101|ref,1.5,2\ngi|205|ref,3,4.5\n", "give --delimiter ',' or '|'");
  expect_values("gi|101|ref,1.5,2\n", {{1.5, 2}}, {"--delimiter", ","});
  const std::string hash = "id,a\nx,1\n#y,2\n";
  expect_refusal(hash, "line 3, column 'id': '#y' may start a comment or a row; give --comments");
  expect_values(hash, {{1}}, {"--comments", "yes"});
  expect_values(hash, {{1}, {2}}, {"--comments", "no"});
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
           {"a,b\nx,1\ny,2\nTotal,3\n", "line 4, column 'a': 'Total' marks the row"},
           {"a,b\n1,2\n#NAME?,#NAME?\n3,4\n", "line 3, column 'a': '#NAME?' is not a finite"},
           {"a;b\n#WERT!;#WERT!\n3;4\n", "line 2, column 'a': '#WERT!' is not a finite"},
           {"a,b\n1,2\n####,####\n3,4\n", "line 3, column 'a': '####' is not a number"},
           {"a\n1\n#SPILL!\n", "line 3, column 'a': '#SPILL!'"},
           {"\"a,b\n1,2\n", "line 1: a quote is opened"},
           {"a,b\n", "has no rows of numbers"},
           {"", "is empty"},
       }) {
    expect_refusal(text, message);
  }
}

TEST_F(Csv, OptionsTakeOneDashOrTwoAndMayBeShortened) {
  const std::string text = "-k;[b];c\n1;2;3\n4;5;6\n";
  for (const Words& options : std::vector<Words>{
           {"-ignore-column", "-k", "-ignore-column", "[b]"},
           {"--ig=-k", "-ig=[b]", "--del", ",", "-del", ";"},
           {"-k", "9", "-k=7", "--ig", "1", "--ig", "2", "-j", "--hea=yes"},
       }) {
    expect_values(text, {{3}, {6}}, options);
  }
  for (const char* wrong : {"--s", "-he", "--colour", "--json=no", "--seed=", "--seed", "other"}) {
    EXPECT_EQ(cluster(text, {"--k", "1", wrong}).status, 2) << wrong;
  }
  EXPECT_THAT(cluster(text, {"-h"}).out, HasSubstr("--max-passes"));
}

TEST_F(Csv, APipeIsReadAndAnUnreadableFileIsNamed) {
  const auto shell = [](const char* script) {
    return run({"sh", "-c", script, program("funnel-pca")}, {{"FUNNEL_DRIVER", "emulator"}});
  };
  EXPECT_EQ(json_of(shell(R"(printf '1\n5\n' | "$0" --json -- /dev/stdin)")).at("total_variance"),
            8);
  EXPECT_THAT(shell(R"("$0" /)").err, HasSubstr("/: cannot be read: Is a directory"));
  EXPECT_THAT(shell(R"("$0" -- -j)").err, HasSubstr("-j: cannot be read: No such file"));
}

TEST_F(Csv, TooFewRowsForK) {
  expect_refusal("1\n5\n", "--k is 3, but there are only 2 rows", {"--k", "3"});
  expect_refusal("1\n5\n1\n", "--k is 3, but only 2 of the rows are distinct", {"--k", "3"});
  EXPECT_EQ(cluster("1\n", {"--k", "0"}).status, 2);
  EXPECT_EQ(cluster("1\n", {"--k", "-1"}).status, 2);
}

}  // namespace
}  // namespace funnel::test
