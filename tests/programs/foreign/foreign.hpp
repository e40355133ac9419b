// The program `probe-foreign NAME` mixes pragmas with interop objects and handwritten kernels.
#pragma once

#include <algorithm>
#include <funnel/launch.hpp>
#include <vector>

#include "kernels.hpp"
#include "probe.hpp"

constexpr int kLength = 300;
constexpr funnel::Grid kGrid{2, 256};

/// A mapped array, and the value that the steps so far should leave in each of its elements.
class Tracked {
 public:
  Tracked() {
    [[maybe_unused]] unsigned* const x = data();
#pragma omp target enter data map(to : x[ : kLength])
  }

  unsigned* data() { return values_.data(); }
  /// Notes a step that the caller queues.
  unsigned step(unsigned addend) {
    want = 3 * want + addend;
    return addend;
  }

  void step_by_pragma(unsigned addend) {
    unsigned* const x = data();
    step(addend);
#pragma omp target teams distribute parallel for nowait depend(inout : x[0])
    for (int i = 0; i < kLength; ++i) x[i] = 3 * x[i] + addend;
  }

  void step_by_launch(unsigned addend, omp_interop_t through = funnel::lane()) {
    funnel::launch(through, triple, kGrid, kLength, funnel::inout(data(), kLength), step(addend));
  }

  void check_host() { expect("right elements", std::ranges::count(values_, want), kLength); }

  void unmap_and_check() {
    [[maybe_unused]] unsigned* const x = data();
#pragma omp target exit data map(from : x[ : kLength]) depend(inout : x[0])
    check_host();
  }

  unsigned want = 1;

 private:
  std::vector<unsigned> values_ = std::vector<unsigned>(kLength, 1);
};
