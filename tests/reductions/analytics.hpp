// Runs funnel-kmeans and funnel-pca on files that a test writes.
#pragma once

#include <fstream>
#include <nlohmann/json.hpp>

#include "programs/harness.hpp"

namespace funnel::test {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

inline Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

inline std::string data_set(const std::string& name) {
  return program("data-sets/" + name + ".csv");
}

inline Json json_of(const Outcome& outcome) {
  if (outcome.status != 0) throw std::runtime_error{testing::PrintToString(outcome)};
  return Json::parse(outcome.out);
}

class Files {
 public:
  std::string write(const std::string& bytes) {
    const auto path = folder_.path() / std::to_string(++count_);
    std::ofstream{path, std::ios::binary} << bytes;
    return path;
  }

 private:
  TemporaryFolder folder_;
  int count_ = 0;
};

inline std::string npy_header(const std::string& type, const std::string& shape,
                              bool is_fortran = false, char version = 1) {
  std::string header = std::string{"\x93NUMPY"} + version + '\0';
  header += version == 1 ? std::string{"\x76\0", 2} : std::string{"\x74\0\0\0", 4};
  header += "{'descr': '" + type + "', 'fortran_order': " + (is_fortran ? "True" : "False") +
            ", 'shape': " + shape + ", }";
  header.resize(127, ' ');
  return header + '\n';
}

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

class Reading : public testing::Test {
 protected:
  using Values = std::vector<std::vector<double>>;

  /// With a cluster for each row, the centres are the rows as they were read.
  void expect_values(const std::string& bytes, const Values& values, const Words& options = {}) {
    const Outcome outcome =
        cluster(bytes, options + Words{"--k", std::to_string(values.size()), "--init", "first"});
    ASSERT_EQ(outcome.status, 0) << bytes << outcome;
    const Json json = Json::parse(outcome.out);
    EXPECT_EQ(json.at("rows"), values.size()) << bytes;
    EXPECT_EQ(json.at("centres").get<Values>(), values) << bytes;
  }

  void expect_refusal(const std::string& bytes, const std::string& message,
                      const Words& options = {"--k", "1"}) {
    const Outcome outcome = cluster(bytes, options);
    EXPECT_EQ(outcome.status, 1) << bytes << outcome;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, testing::HasSubstr(message));
  }

  Outcome cluster(const std::string& bytes, const Words& options) {
    return run(
        Words{program("funnel-kmeans"), files_.write(bytes), "--json", "--scheme", "cpu"} + options,
        {{"FUNNEL_DRIVER", "emulator"}, {"OMP_NUM_THREADS", "1"}});
  }

 private:
  Files files_;
};

}  // namespace funnel::test
