// A test's own folder, with the small files and scripts that it writes there.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "support/process.hpp"

namespace funnel::test {

MATCHER(SucceedsQuietly, "exits with 0 and writes nothing to stderr") {
  return arg.status == 0 && arg.err.empty();
}

MATCHER_P2(FailsWith, status, message, "") {
  return arg.status == status && arg.err.find(message) != std::string::npos;
}

/// A C and C++ program that succeeds only if its task ran on a device and gave the right result.
inline constexpr const char* kOffloadingProgram = R"(
#include <omp.h>
int main(void) {
  int x = 20;
#pragma omp target nowait depend(inout : x) map(tofrom : x)
  x += omp_is_initial_device() ? 0 : 22;
#pragma omp taskwait
  return x == 42 ? 0 : 1;
}
)";

class Workspace : public testing::Test {
 protected:
  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path() / name; }

  std::string write(const std::string& name, const std::string& text) {
    const std::filesystem::path file = path(name);
    std::filesystem::create_directories(file.parent_path());
    std::ofstream{file} << text;
    return file;
  }

  std::string write_script(const std::string& name, const std::string& body) {
    std::string file = write(name, "#!/bin/sh\n" + body + "\n");
    std::filesystem::permissions(file, std::filesystem::perms::owner_all);
    return file;
  }

  /// PATH with this folder's mocks/ in front.
  [[nodiscard]] std::string path_with_mocks() const {
    const char* old = std::getenv("PATH");
    return path("mocks") + ":" + (old == nullptr ? "/usr/bin:/bin" : old);
  }

  /// Expects that `command` succeeds, and that Funnel took its one target task.
  void expect_one_task_through_funnel(const std::vector<std::string>& command,
                                      Environment environment = {}) const {
    environment["FUNNEL_DRIVER"] = "emulator";
    environment["FUNNEL_STATS"] = path("statistics.json");
    EXPECT_THAT(run(command, environment), SucceedsQuietly());
    EXPECT_THAT(read_file(path("statistics.json")), testing::ContainsRegex(R"("tasks": *1[^0-9])"));
  }

  /// The folder that holds libfunnel.so.
  static std::string library_folder() { return std::filesystem::canonical(program("../lib")); }

 private:
  TemporaryFolder folder_;
};

}  // namespace funnel::test
