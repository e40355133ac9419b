// What the tests of the sample applications share.
#pragma once

#include <nlohmann/json.hpp>

#include "programs/harness.hpp"

namespace funnel::test {

using Json = nlohmann::json;
using Words = std::vector<std::string>;
using testing::HasSubstr;

inline Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

inline const Rig kEmulator{"emulator", "per-thread"};

inline Json json_of(const Outcome& outcome) {
  if (outcome.status != 0) throw std::runtime_error{testing::PrintToString(outcome)};
  return Json::parse(outcome.out);
}

/// Runs a program of this build on the emulator. The ranks stay on this machine, and talk through
/// shared memory.
inline Outcome run_on_ranks(int ranks, Words command) {
  command.front() = program(command.front());
  return run(Words{"mpirun", "--allow-run-as-root", "--oversubscribe", "--host", "localhost",
                   "--bind-to", "none", "-n", std::to_string(ranks)} +
                 command,
             {{"FUNNEL_DRIVER", "emulator"},
              {"OMP_NUM_THREADS", "2"},
              {"OMP_WAIT_POLICY", "passive"},
              {"OMPI_MCA_plm", "isolated"},
              {"OMPI_MCA_pml", "ob1"},
              {"OMPI_MCA_btl", "self,vader"},
              {"OMPI_MCA_oob_tcp_if_include", "lo"},
              {"OMPI_MCA_odls_base_sigkill_timeout", "0"}});
}

}  // namespace funnel::test
