// Runs funnel-kmeans and funnel-pca on files that a test writes.
#pragma once

#include <fstream>

#include "support/samples.hpp"

namespace funnel::test {

inline std::string data_set(const std::string& name) {
  return program("data-sets/" + name + ".csv");
}

/// The path of a new file, which is removed when the tests end.
inline std::string file_with(const std::string& bytes) {
  static const TemporaryFolder kFolder;
  static int count = 0;
  const auto path = kFolder.path() / std::to_string(++count);
  std::ofstream{path, std::ios::binary} << bytes;
  return path;
}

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
  static void expect_values(const std::string& bytes, const Values& values,
                            const Words& options = {}) {
    SCOPED_TRACE(bytes);
    const Json json = json_of(
        cluster(bytes, options + Words{"--k", std::to_string(values.size()), "--init", "first"}));
    EXPECT_EQ(json.at("rows"), values.size());
    EXPECT_EQ(json.at("centres").get<Values>(), values);
  }

  static void expect_refusal(const std::string& bytes, const std::string& message,
                             const Words& options = {"--k", "1"}) {
    const Outcome outcome = cluster(bytes, options);
    EXPECT_EQ(outcome.status, 1) << bytes << outcome;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }

  static Outcome cluster(const std::string& bytes, const Words& options) {
    return run(
        Words{program("funnel-kmeans"), file_with(bytes), "--json", "--scheme", "cpu"} + options,
        {{"FUNNEL_DRIVER", "emulator"}, {"OMP_NUM_THREADS", "1"}});
  }
};

}  // namespace funnel::test
