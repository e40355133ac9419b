// Funnel's commands, on a machine whose driver is mock_cuda.c.
#pragma once

#include "tools/workspace.hpp"

namespace funnel::test {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

MATCHER_P2(Prints, status, pattern, "") {
  return arg.status == status && testing::Value(arg.out, ContainsRegex(pattern));
}

class MockMachine : public Workspace {
 protected:
  /// Runs a line of shell, with the commands on PATH and the test's folder as the current one.
  /// $BIN, $LIB and $SOURCE are Funnel's folders, and $CLANG and $CUDA are what it was built with.
  Outcome shell(const std::string& line, Environment environment = {}) {
    environment.insert({{"LD_LIBRARY_PATH", FUNNEL_MOCK_CUDA_DIR},
                        {"PATH", program("") + ":" + path_with_mocks()},
                        {"TMPDIR", path("")},
                        {"BIN", program("")},
                        {"LIB", library_folder()},
                        {"SOURCE", FUNNEL_SOURCE_DIR},
                        {"CLANG", FUNNEL_CLANG},
                        {"CUDA", FUNNEL_CUDA_PATH},
                        // Where OpenMPI would otherwise refuse, as in a container.
                        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                        {"OMPI_MCA_rmaps_base_oversubscribe", "1"}});
    return run({"sh", "-c",
                "cd \"$0\"; unset CUDA_VISIBLE_DEVICES CUDA_MPS_PIPE_DIRECTORY; " + line, path("")},
               environment);
  }
};

}  // namespace funnel::test
