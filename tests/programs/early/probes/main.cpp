#include <unistd.h>

#include <utility>

#include "probes.hpp"

namespace {

const Action* interruption = nullptr;

int length_after_interruption() {
  if (const Action* const action = std::exchange(interruption, nullptr)) (*action)();
  return 1;
}

struct Interrupting {
  int* data;
};

// A mapper is the program's only code that runs within a construct.
#pragma omp declare mapper(Interrupting it) map(it.data[ : length_after_interruption()])

void blocks_for(const char* reason) {
  Witness witness;
  for (int round = 0; round < 2; ++round) witness.expect_blocked(reason);
}

// Each kernel is launched often enough to be recorded first, and then to run from its plan in
// each way that a plan has.
void output() {
  const int table[2] = {1, 2};
  for (int round = 0; round < 5; ++round) {
    expect_count("blocked_by_output", 2, [&] {
#pragma omp target
      spin(2), printf("device %d\n", round);
      std::printf("host\n");
#pragma omp target map(to : table)
      spin(2), printf("device %d\n", table[1]);
      std::printf("host\n");
    });
    // This kernel is in the same image.
    expect_count("early_returns", 1, [] {
#pragma omp target
      spin(1);
    });
  }
}

}  // namespace

std::string path_of_mock(const std::string& name) {
  char buffer[4096] = {};
  expect("the program's path", readlink("/proc/self/exe", buffer, sizeof buffer - 1) > 0, true);
  const std::string program = buffer;
  return program.substr(0, program.rfind('/')) + "/../lib/mocks/" + name;
}

void interrupt_construct(const Action& action) {
  static int value = 0;
  static Interrupting it{&value};
  interruption = &action;
#pragma omp target map(to : it)
  ++*it.data;
  expect("the mapper has run", interruption == nullptr, true);
}

void interrupt_address_region(const Action& action, const Action& body) {
  static int value = 0;
  static Interrupting it{&value};
  [[maybe_unused]] int* pointer = &value;
  interruption = &action;
#pragma omp target data map(to : it) use_device_ptr(pointer)
  {
    expect("the mapper has run", interruption == nullptr, true);
    body();
  }
}

int main(int argc, char** argv) {
  Probes probes{{"early", [] { Witness{}.expect_early(); }}, {"output", output}};
  for (const char* reason :
       {"blocked_by_setting", "blocked_by_tool", "blocked_by_clocks", "blocked_by_other_cuda"}) {
    probes[reason] = [reason] { blocks_for(reason); };
  }
  for (const auto more : {clock_probes, grid_probes, leaving_probes, memory_probes,
                          other_cuda_probes, thread_probes}) {
    probes.merge(more());
  }
  run_probe(argc, argv, probes);
}
