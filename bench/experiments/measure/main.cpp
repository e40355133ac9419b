// bench-experiments NAME measures one experiment, for funnel-experiments.
#include <cstdio>

#include "../names.hpp"
#include "experiments.hpp"
#include "offload.hpp"

namespace funnel::experiments {
namespace {

constexpr void (*kBodies[])(){streams, contexts, funneling, copies, sharing, priority};
static_assert(std::size(kBodies) == kExperiments.size());

int run(std::string_view name) {
  for (std::size_t index = 0; index < kExperiments.size(); ++index) {
    if (kExperiments[index].name != name) continue;
    set_mode(Mode::per_thread);
    bench::start_device();
    report_device();
    kBodies[index]();
    return 0;
  }
  std::fputs("bench-experiments takes one experiment's name; run funnel-experiments\n", stderr);
  return 2;
}

}  // namespace
}  // namespace funnel::experiments

int main(int argc, char** argv) {
  try {
    return funnel::experiments::run(argc == 2 ? argv[1] : "");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench-experiments: %s\n", error.what());
    return 1;
  }
}
