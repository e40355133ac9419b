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

PROBE(early) { Witness{}.expect_early(); }

PROBE(blocked) {
  Witness witness;
  for (int round = 0; round < 2; ++round) witness.expect_blocked(probe_ways.at(0).c_str());
}

// Each kernel is launched often enough to be recorded first, and then to run from its plan in
// each way that a plan has.
PROBE(output) {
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

int main(int argc, char** argv) { run_probe(argc, argv); }
