// The results of data/SOURCES.md, under every scheme and number of ranks.
#include <random>

#include "analytics.hpp"

namespace funnel::test {
namespace {

struct Reference {
  Words input;
  int passes;
  double inertia;
  std::vector<int> sizes;
  std::vector<double> ratios;
  double total_variance;

  [[nodiscard]] Words kmeans() const {
    return Words{"funnel-kmeans", "--json", "--init",
                 "first",         "--k",    std::to_string(sizes.size())} +
           input;
  }
  [[nodiscard]] Words pca() const { return Words{"funnel-pca", "--json"} + input; }

  void expect_clusters(const Json& json, double tolerance = 1e-9) const {
    EXPECT_EQ(json.at("passes"), passes);
    EXPECT_EQ(json.at("sizes"), Json(sizes));
    EXPECT_NEAR(json.at("inertia").get<double>(), inertia, tolerance * inertia);
  }
  void expect_components(const Json& json) const {
    for (std::size_t i = 0; i < ratios.size(); ++i) {
      EXPECT_NEAR(json.at("explained_variance_ratio").at(i).get<double>(), ratios[i], 1e-9);
    }
    EXPECT_NEAR(json.at("total_variance").get<double>(), total_variance, 1e-8);
  }
};

Words features(const std::string& name) { return {data_set(name), "--ignore-column", "label"}; }

Reference digits() {
  return {features("digits"),
          14,
          1167859.384007,
          {179, 120, 89, 178, 163, 370, 181, 199, 164, 154},
          {0.1489059358, 0.1361877124, 0.1179459376},
          1202.14771216};
}

std::vector<Reference> references() {
  return {digits(),
          {features("iris"),
           12,
           78.855665826,
           {39, 61, 50},
           {0.9246187232, 0.0530664831, 0.0171026098},
           4.57295705},
          {features("wine"),
           13,
           2633555.332409,
           {49, 102, 27},
           {0.9980912305, 0.0017359156, 0.0000949590},
           99391.50499157},
          {features("wine") + Words{"--standardize"},
           9,
           1279.731123105,
           {64, 63, 51},
           {0.3619884810, 0.1920749026, 0.1112363054},
           13.07344633}};
}

/// Tenths, so that many distances tie and sums are inexact.
std::string lattice_npy(std::size_t rows) {
  std::mt19937 random{1};
  std::vector<double> values(rows * 3);
  for (double& value : values) value = 0.1 * static_cast<double>(random() % 12);
  return npy_header("<f8", "(" + std::to_string(rows) + ", 3)") + bytes_of(values);
}

const Environment kThreeThreads{{"OMP_NUM_THREADS", "3"}, {"OMP_WAIT_POLICY", "passive"}};

class Reductions : public EveryRig {
 protected:
  static Json analyse(const Words& command, const char* scheme, Environment environment = {}) {
    environment.insert(kThreeThreads.begin(), kThreeThreads.end());
    return json_of(run(command + Words{"--scheme", scheme}, 1, environment));
  }
};

TEST_P(Reductions, EveryLayoutOfAnObjectMatchesAPlainLoop) {
  const Result result = run({"probe-reducer"}, 1, kThreeThreads);
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.counts.at("slow_path_tasks"), 0U);
}

TEST_P(Reductions, DataSetsMatchTheirReferences) {
  const bool is_default_mode = GetParam().mode == "per-thread";
  for (const char* scheme :
       is_default_mode ? std::vector{"gpu", "adaptive"} : std::vector{"uniform"}) {
    for (const Reference& reference : references()) {
      SCOPED_TRACE(reference.input.front() + ", " + scheme);
      reference.expect_clusters(analyse(reference.kmeans(), scheme));
      reference.expect_components(analyse(reference.pca(), scheme));
    }
  }
}

TEST_P(Reductions, FloatsMatchToo) {
  std::vector<float> values;
  std::istringstream text{read_file(data_set("digits"))};
  text.ignore(10'000, '\n');
  for (float value = 0; text >> value; text.ignore()) values.push_back(value);
  Reference reference = digits();
  reference.input = {file_with(npy_header("<f4", "(1797, 65)") + bytes_of(values)),
                     "--ignore-column", "65"};
  reference.expect_clusters(analyse(reference.kmeans(), "gpu"), 1e-5);
  reference.expect_components(analyse(reference.pca(), "gpu"));
}

TEST_P(Reductions, SchemesGiveTheSameBits) {
  const Words command{"funnel-kmeans", file_with(lattice_npy(3000)), "--json", "--k", "20"};
  const Json alone = analyse(command, "cpu");
  EXPECT_EQ(alone.at("converged"), true);
  for (const char* scheme : {"gpu", "adaptive", "uniform", "non-uniform"}) {
    const Json json = analyse(command, scheme);
    EXPECT_EQ(json.at("passes"), alone.at("passes")) << scheme;
    EXPECT_EQ(json.at("centres"), alone.at("centres")) << scheme;
  }
  EXPECT_NE(analyse(command + Words{"--seed", "1"}, "cpu").at("centres"), alone.at("centres"));
}

TEST_P(Reductions, ObjectTooLargeForSharedMemory) {
  const Words command =
      Words{"funnel-kmeans", "--json", "--k", "48", "--init", "first", "--max-passes", "2"} +
      features("digits");
  const Json json = analyse(command, "gpu");
  EXPECT_EQ(json.at("centres"), analyse(command, "cpu").at("centres"));
  EXPECT_EQ(json.at("converged"), false);
}

TEST_P(Reductions, RowsStayIfTheyFitAndStreamIfNot) {
  constexpr int kRows = 60'000;
  const Words command{
      "funnel-kmeans", file_with(lattice_npy(kRows)), "--json", "--k", "2", "--max-passes", "2"};
  const Json resident = analyse(command, "gpu");
  const Json streamed = GetParam().emulated()
                            ? analyse(command, "gpu", {{"FUNNEL_EMULATOR_MEMORY", "1"}})
                            : analyse(command + Words{"--gpu-memory", "1"}, "gpu");
  EXPECT_EQ(streamed.at("centres"), resident.at("centres"));
  EXPECT_EQ(resident.at("last_pass").at(0).at("uploaded_rows"), 0);
  const int uploaded = streamed.at("last_pass").at(0).at("uploaded_rows");
  EXPECT_GT(uploaded, kRows / 4);
  EXPECT_LT(uploaded, kRows);
}

FUNNEL_FOR_EVERY_RIG(Reductions);

TEST(Analytics, WorksWithoutFunnelsOrderingAndWithoutADevice) {
  const Reference iris = references()[1];
  iris.expect_clusters(json_of(run_under({"emulator", "off"}, iris.kmeans(), 1, kThreeThreads)));
  const Environment no_device{{"OMP_TARGET_OFFLOAD", "disabled"}};
  iris.expect_clusters(json_of(run_under(kEmulator, iris.kmeans(), 1, no_device)));
  const Result refused = run_under(kEmulator, iris.pca() + Words{"--scheme", "gpu"}, 1, no_device);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("needs a device"));
}

TEST(Analytics, DrawnCentresFindDistantClusters) {
  std::string text = "x,y\n";
  for (int i = 0; i < 500; ++i) text += "0," + std::to_string(i % 5) + "\n";
  const Json json = json_of(run_under(
      kEmulator, {"funnel-kmeans", file_with(text + "9000,0\n0,9000\n"), "--json", "--k", "3"}));
  EXPECT_THAT(json.at("sizes").get<std::vector<int>>(), testing::UnorderedElementsAre(500, 1, 1));
}

TEST(Analytics, ComponentsPointAlongTheData) {
  const Json json = json_of(run_under(
      kEmulator,
      {"funnel-pca", file_with("1e9,0\n1000000003,-4\n1000000006,-8\n"), "--json", "--com", "1"}));
  EXPECT_EQ(json.at("components").size(), 1);
  EXPECT_NEAR(json.at("explained_variance").at(0).get<double>(), 25, 1e-12);
  EXPECT_NEAR(json.at("components").at(0).at(0).get<double>(), -0.6, 1e-12);
  EXPECT_NEAR(json.at("components").at(0).at(1).get<double>(), 0.8, 1e-12);
}

TEST(Analytics, BenchChecksEveryScheme) {
  const Json json = json_of(run_under(
      kEmulator, {"bench-reductions", "--scale", "1e-6", "--json", "-"}, 0, kThreeThreads));
  EXPECT_EQ(json.at("measurements").size(), 2 * 3 * 6);
  for (const Json& row : json.at("measurements")) EXPECT_EQ(row.at("right"), true) << row;
}

class OverRanks : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (HAS_MPI == 0) GTEST_SKIP() << "built without MPI";
  }

  static Outcome launch(const Words& command) { return run_on_ranks(GetParam(), command); }
};

TEST_P(OverRanks, ResultsAreTheSame) {
  const Reference wine = references().back();
  const Json json = json_of(launch(wine.kmeans()));
  wine.expect_clusters(json);
  EXPECT_EQ(json.at("last_pass").size(), GetParam());
  digits().expect_components(json_of(launch(digits().pca())));

  const Words drawn{"funnel-kmeans", file_with(lattice_npy(1000)), "--json", "--k", "7",
                    "--standardize"};
  const Json alone = json_of(run_under(kEmulator, drawn + Words{"--scheme", "cpu"}));
  const Json spread = json_of(launch(drawn));
  EXPECT_EQ(spread.at("passes"), alone.at("passes"));
  EXPECT_EQ(spread.at("centres"), alone.at("centres"));
}

TEST_P(OverRanks, AFaultInOneShareEndsAllWithOneMessage) {
  // With three ranks, the last has no row.
  const Outcome outcome =
      launch({"funnel-pca", file_with(npy_header("<f8", "(2,)") + bytes_of<double>({1, NAN}))});
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("row 2, column '1'"));
  EXPECT_EQ(outcome.err.find("row 2"), outcome.err.rfind("row 2"));
}

INSTANTIATE_TEST_SUITE_P(Counts, OverRanks, testing::Values(1, 2, 3));

}  // namespace
}  // namespace funnel::test
