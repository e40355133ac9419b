// funnel-sar, as a user runs it.
#include <cstring>
#include <fstream>
#include <numeric>

#include "support/samples.hpp"

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_NO_SIMD
#include <stb/stb_image.h>

namespace funnel::test {
namespace {

const Words kSmall{"--scale", "1", "--threads", "2"};

/// Idle threads sleep, since tests share the cores.
Result sar(const Words& arguments, const Rig& rig = kEmulator, Environment environment = {}) {
  environment.insert({"OMP_WAIT_POLICY", "passive"});
  return run_under(rig, Words{"funnel-sar"} + arguments, 1, environment);
}

std::vector<double> reference_image(const Words& arguments, const Rig& rig, const char* shape) {
  const TemporaryFolder folder;
  const std::string path = folder.path() / "image.npy";
  const Result result = sar(arguments + Words{"--reference-image", path}, rig);
  EXPECT_EQ(result.status, 0) << result;
  const std::string bytes = read_file(path);
  EXPECT_EQ(bytes.substr(0, 10), std::string("\x93NUMPY\x01\x00\x76\x00", 10));
  EXPECT_THAT(bytes.substr(10, 118),
              testing::MatchesRegex(std::string{"\\{'descr': '<f8', 'fortran_order': False, "} +
                                    "'shape': \\(" + shape + "\\), \\} *\n"));
  const std::string data = bytes.substr(128);
  std::vector<double> pixels(data.size() / sizeof(double));
  std::memcpy(pixels.data(), data.data(), pixels.size() * sizeof(double));
  return pixels;
}

/// The values are from OpenVSIP's `apps/ssar/data3/ref_image_dp.view`, with its tolerance.
void expect_benchmark_image(const std::string& formation, const Rig& rig) {
  constexpr std::size_t kColumns = 756;
  const auto pixels = reference_image({"--scale", "3", "--formation", formation}, rig, "1144, 756");
  ASSERT_EQ(pixels.size(), 1144 * kColumns);
  constexpr struct {
    std::size_t row, column;
    double value;
  } kKnown[]{{0, 0, 7.6787},        {12, 13, 1521.7328},   {124, 125, 2348.2424},
             {236, 685, 2261.7402}, {300, 400, 4.4201},    {459, 237, 2347.5461},
             {571, 349, 2342.6785}, {572, 350, 1270.0144}, {572, 378, 56.7615},
             {795, 570, 208.0542},  {907, 125, 2389.710},  {1019, 685, 2294.9758},
             {1143, 755, 7.0155}};
  for (const auto& [row, column, value] : kKnown) {
    EXPECT_NEAR(pixels[row * kColumns + column], value, 0.034) << row << ", " << column;
  }
  EXPECT_NEAR(std::accumulate(pixels.begin(), pixels.end(), 0.0), 11678793, 116);
  EXPECT_EQ(std::ranges::max_element(pixels) - pixels.begin(), 907 * kColumns + 125);
}

void expect_comparison(const Words& arguments, const Rig& rig) {
  const Result result =
      sar(kSmall + Words{"--compare", "--seconds", "0", "--json"} + arguments, rig);
  const Json report = json_of(result);
  ASSERT_EQ(report.at("configurations").size(), 11U);
  for (const Json& row : report.at("configurations")) {
    EXPECT_THAT(result.err, HasSubstr(row.at("name").get<std::string>()));
    ASSERT_EQ(row.at("skipped"), rig.emulated() && row.at("name") == "context switching") << row;
    if (row.at("skipped")) continue;
    EXPECT_EQ(row.at("right"), true) << row;
    EXPECT_GT(row.at("application_seconds"), 0) << row;
  }
  const auto seconds = [&](std::size_t row) -> double {
    return report.at("configurations")[row].at("detection_seconds");
  };
  EXPECT_EQ(report.at("goals").at(0).at("ratio"), seconds(0) / seconds(5));
  for (const Json& goal : report.at("goals")) EXPECT_EQ(goal.at("met").is_null(), rig.emulated());
}

class SarRig : public EveryRig {
 protected:
  /// Five images, so that a slot is used twice.
  static Result expect_all_found(const std::string& formation) {
    Result result =
        sar(kSmall + Words{"--images", "5", "--formation", formation, "--no-png", "--json"},
            GetParam());
    const Json report = json_of(result);
    EXPECT_EQ(report.at("missed"), Json::array());
    EXPECT_EQ(report.at("mistaken"), Json::array());
    Json first = report.at("found").at(0);
    first.erase("score");
    EXPECT_EQ(first, Json::parse(R"({"image": 0, "template": 114, "letter": "N", "degrees": 240,
                                     "row": 15, "column": 95})"));
    EXPECT_EQ(report.at("found").back().at("image"), 4);
    EXPECT_EQ(result.counts.at("slow_path_tasks"), 0U);
    EXPECT_GE(result.counts.at("handwritten_launches"), report.at("found").size());
    return result;
  }
};

TEST_P(SarRig, FindsEveryLetterInImagesFromTheCpu) {
  const auto counts = expect_all_found("cpu").counts;
  EXPECT_EQ(counts.at("tasks"), counts.at("handwritten_launches"));
}

TEST_P(SarRig, FindsEveryLetterInImagesFromTheGpu) {
  const auto counts = expect_all_found("gpu").counts;
  EXPECT_GT(counts.at("tasks"), counts.at("handwritten_launches"));
  EXPECT_EQ(counts.at("interop_waits"), 0U);
}

TEST_P(SarRig, BothFormationsGiveOneImage) {
  const auto cpu = reference_image(kSmall, GetParam(), "382, 266");
  const auto gpu = reference_image(kSmall + Words{"--formation", "gpu"}, GetParam(), "382, 266");
  ASSERT_EQ(cpu.size(), 382U * 266);
  ASSERT_EQ(gpu.size(), cpu.size());
  EXPECT_NEAR(cpu[10 * 266 + 58], 1686.986, 0.034);
  EXPECT_NEAR(std::accumulate(cpu.begin(), cpu.end(), 0.0), 3721001, 37);
  for (std::size_t i = 0; i < cpu.size(); ++i) ASSERT_NEAR(gpu[i], cpu[i], 1e-8) << i;
}

FUNNEL_FOR_EVERY_RIG(SarRig);

class SarOnNvidia : public testing::Test {
 protected:
  void SetUp() override {
    if (const auto why = obstacle(rig); !why.empty()) GTEST_SKIP() << why;
  }

  const Rig rig{"nvidia", "per-thread"};
};

TEST_F(SarOnNvidia, ReferenceImageIsTheBenchmarks) { expect_benchmark_image("gpu", rig); }
TEST_F(SarOnNvidia, AllConfigurationsAgree) { expect_comparison({"--images", "5"}, rig); }

TEST(Sar, ReferenceImageIsTheBenchmarks) { expect_benchmark_image("cpu", kEmulator); }
TEST(Sar, AllConfigurationsAgree) { expect_comparison({"--images", "1"}, kEmulator); }

TEST(Sar, RunsWithoutADevice) {
  const Words arguments{"--images", "1", "--formation", "gpu", "--no-png"};
  const Result result = sar(kSmall + arguments, kEmulator, {{"OMP_TARGET_OFFLOAD", "disabled"}});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("Found 12 of 12"));
  EXPECT_THAT(result.out, HasSubstr("Device: none"));
}

TEST(Sar, RanksFindWhatOneProcessFinds) {
  if (!std::filesystem::exists(MPIRUN)) GTEST_SKIP() << "no MPI";
  const Words command = Words{"funnel-sar"} + kSmall;
  // The third rank gets no image.
  const Words arguments{"--images", "2", "--no-png", "--json"};
  const Json alone = json_of(sar(kSmall + arguments));
  for (const int ranks : {1, 2, 3}) {
    const Json together = json_of(run_on_ranks(ranks, command + arguments));
    EXPECT_EQ(together.at("ranks"), ranks);
    EXPECT_EQ(together.at("found"), alone.at("found"));
  }

  const Outcome failed = run_on_ranks(2, command + Words{"--png", "/dev/null/sar.png"});
  EXPECT_EQ(failed.status, 1) << failed;
  EXPECT_THAT(failed.err, HasSubstr("cannot write '/dev/null/sar.png'"));
}

TEST(Sar, MissedLettersFailTheRunAndAreMarked) {
  const TemporaryFolder folder;
  const std::string png = folder.path() / "marked.png", json = folder.path() / "report.json";
  const Result result =
      sar(kSmall + Words{"--images", "1", "--noise", "30", "--png", png, "--json", json});
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_THAT(result.err, HasSubstr("missed: "));
  const Json report = Json::parse(read_file(json));
  EXPECT_EQ(report.at("passed"), false);

  int width = 0, height = 0;
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels{
      stbi_load(png.c_str(), &width, &height, nullptr, 3), stbi_image_free};
  ASSERT_EQ(std::pair(width, height), std::pair(266, 382));
  const auto expect_corners = [&](const char* list, const std::vector<int>& colour) {
    EXPECT_FALSE(report.at(list).empty()) << list;
    for (const Json& sighting : report.at(list)) {
      const stbi_uc* const pixel = pixels.get() + 3 * (sighting.at("row").get<int>() * width +
                                                       sighting.at("column").get<int>());
      EXPECT_EQ(std::vector<int>(pixel, pixel + 3), colour) << sighting;
    }
  };
  expect_corners("found", {0, 255, 0});
  expect_corners("missed", {255, 0, 0});
}

TEST(Sar, ProgressIsShownOnlyOnATerminal) {
  const std::string command = "'" + program("funnel-sar") + "' --scale 1 --images 1 --no-png";
  const Environment environment{{"FUNNEL_DRIVER", "emulator"}, {"OMP_WAIT_POLICY", "passive"}};
  const Outcome piped = run({"/bin/sh", "-c", command}, environment);
  EXPECT_EQ(piped.status, 0) << piped;
  EXPECT_EQ(piped.err, "");
  if (!std::filesystem::exists("/usr/bin/script")) GTEST_SKIP() << "no script(1) for a terminal";
  EXPECT_THAT(run({"/usr/bin/script", "-qec", command, "/dev/null"}, environment).out,
              HasSubstr("###] 1/1 images"));
}

TEST(Sar, HelpHasExamples) {
  const Result result = sar({"--help"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("Examples:\n  funnel-sar"));
}

TEST(Sar, WrongUseIsExplained) {
  const auto expect = [](const Words& arguments, int status, const char* message) {
    const Result result = sar(arguments);
    EXPECT_EQ(result.status, status) << result;
    EXPECT_THAT(result.err, HasSubstr(message));
  };
  expect({"--scale", "0"}, 2, "--scale: '0' is not a whole number from 1 to 64");
  expect({"--scale", "1.5"}, 2, "'1.5' is not a whole number");
  expect({"--seed", "-1"}, 2, "'-1' is not a whole number");
  expect({"--noise", "nan"}, 2, "'nan' is not a number");
  expect({"--formation", "fpga"}, 2, "{cpu,gpu}");
  expect({"--compare", "--detection", "cpu"}, 2, "excludes");
  expect({"--seconds", "1"}, 2, "requires --compare");
  expect({"--png", "/dev/null/a.png"}, 1, "cannot write '/dev/null/a.png': Not a directory");
  expect({"--json", "/"}, 1, "cannot write '/': Is a directory");
  expect({"--scale", "1", "--reference-image", "/dev/full"}, 1, "No space left");
}

TEST(Sar, AFailedRunLeavesFilesAsTheyWere) {
  const TemporaryFolder folder;
  const std::string png = folder.path() / "old.png", json = folder.path() / "new.json";
  std::ofstream{png} << "old";
  const Result result =
      sar(kSmall + Words{"--detection", "contexts", "--png", png, "--json", json});
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_THAT(result.err, HasSubstr("needs an NVIDIA GPU; use --detection gpu"));
  EXPECT_EQ(read_file(png), "old");
  EXPECT_FALSE(std::filesystem::exists(json));
}

}  // namespace
}  // namespace funnel::test
