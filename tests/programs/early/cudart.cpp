// The program `probe-early-cudart NAME` has handwritten kernels, and links CUDA's runtime
// statically.
#include <cuda_runtime_api.h>

#include <funnel/launch.hpp>

#include "foreign/kernels.hpp"
#include "witness.hpp"

namespace {

PROBE(late_opening) {
  Witness witness;
  witness.expect_wait("the first call of CUDA's runtime", [] {
    // It tries to open the driver, whether there is one or not.
    int devices = 0;
    cudaGetDeviceCount(&devices);
  });
  witness.expect_blocked("blocked_by_other_cuda");
}

void launch_and_wait() {
  funnel::launch(triple, {1, 32}, 0, funnel::on_device<unsigned>(nullptr), 0U);
#pragma omp taskwait
}

PROBE(launches) {
  Witness witness;
  witness.expect_wait_on_other_thread("a handwritten kernel", launch_and_wait);
  witness.earn_early_return();
  witness.expect_wait("a handwritten kernel while Funnel is off", [] {
    funnel_set_mode(FUNNEL_MODE_OFF);
    launch_and_wait();
  });
}

}  // namespace

int main(int argc, char** argv) { run_probe(argc, argv); }
