#include <atomic>
#include <funnel/priority.hpp>

#include "foreign.hpp"
#include "strangers.hpp"

namespace {

PROBE(mixed) {
  Tracked tracked;
  for (unsigned round = 0; round < 6; ++round) {
    for (unsigned step = 0; step < 100; ++step) {
      tracked.step_by_pragma(step);
      tracked.step_by_launch(round);
    }
#pragma omp taskwait
  }
  tracked.unmap_and_check();
}

void launch_triple(unsigned* x, unsigned addend) {
  funnel::launch(triple, kGrid, kLength, funnel::inout(x, kLength), addend);
}

#pragma omp declare variant(launch_triple) match(construct = {parallel})
void triple_all(unsigned* x, unsigned addend) {
  for (int i = 0; i < kLength; ++i) x[i] = 3 * x[i] + addend;
}

// Only the region's end waits for the launches.
PROBE(variant) {
  std::vector<Tracked> arrays(4);
#pragma omp parallel for num_threads(4)
  for (Tracked& tracked : arrays) {
    for (unsigned step = 0; step < 50; ++step) triple_all(tracked.data(), tracked.step(step));
  }
  for (Tracked& tracked : arrays) {
    tracked.unmap_and_check();
    triple_all(tracked.data(), tracked.step(1));
    tracked.check_host();
  }
}

PROBE(host_tasks) {
  Tracked tracked;
  unsigned* const x = tracked.data();
#pragma omp parallel num_threads(2)
#pragma omp single
  for (unsigned round = 0; round < 10; ++round) {
    tracked.step_by_launch(round);
    tracked.step(7);
#pragma omp task depend(inout : x[0])
    {
#pragma omp target update from(x[ : kLength])
      spin(0.2);
      for (int i = 0; i < kLength; ++i) x[i] = 3 * x[i] + 7;
#pragma omp target update to(x[ : kLength])
    }
  }
  tracked.unmap_and_check();
}

// Nothing waits, and another array takes the device memory that the first had.
PROBE(remapped) {
  std::vector<unsigned> first(kLength, 1), second(kLength, 1);
  unsigned *x = first.data(), *y = second.data(), want = 1;
  for (unsigned round = 0; round < 20; ++round) {
#pragma omp target enter data map(to : x[ : kLength]) nowait depend(inout : x[0])
#pragma omp target enter data map(to : y[ : kLength]) nowait depend(inout : y[0])
    launch_triple(x, round);
    launch_triple(y, round);
#pragma omp target exit data map(from : x[ : kLength]) nowait depend(inout : x[0])
#pragma omp target exit data map(from : y[ : kLength]) nowait depend(inout : y[0])
    want = 3 * want + round;
    std::swap(x, y);
  }
#pragma omp taskwait
  expect("first", std::ranges::count(first, want), kLength);
  expect("second", std::ranges::count(second, want), kLength);
}

// Each round also maps data of the scratch's size, which must not get its memory too soon.
PROBE(scratch) {
  std::vector<Tracked> arrays(3);
  std::vector<unsigned> other(kLength);
  [[maybe_unused]] unsigned* const zeros = other.data();
  for (unsigned round = 0; round < 60; ++round) {
    Tracked& tracked = arrays[round % 3];
#pragma omp target nowait map(to : zeros[ : kLength])
    zeros[0] = 0;
    const funnel::Scratch<unsigned> between{kLength};
    funnel::launch(copy, kGrid, kLength, out(between), funnel::in(tracked.data(), kLength));
    funnel::launch(triple, kGrid, kLength, inout(between), tracked.step(round));
    funnel::launch(copy, kGrid, kLength, funnel::out(tracked.data(), kLength), in(between));
  }
#pragma omp taskwait
  for (Tracked& tracked : arrays) tracked.unmap_and_check();
}

// The grid changes in every dimension while the launches are replayed.
PROBE(shapes) {
  constexpr std::size_t size = 1000;
  std::vector<double> cells(size), want(size);
  double* const x = cells.data();
#pragma omp target data map(tofrom : x[ : size])
  for (unsigned round = 0; round < 8; ++round) {
    for (unsigned step = 0; step < 40; ++step) {
      const funnel::Grid grid{{2, 1 + round % 3, 1 + step % 2}, {4, 1 + round % 2, 3}, 60'000};
      const auto last = static_cast<short>(round);
      funnel::launch(fill_grid, grid, char{3}, funnel::inout(x, size), 0.5, last);
      for (std::size_t i = 0; i < grid.blocks.count() * grid.threads.count(); ++i) {
        want[i] += 3.5 + last;
      }
    }
    funnel::launch(fill_grid, {0, 32}, char{3}, funnel::inout(x, size), 0.5, short{1});
#pragma omp taskwait
  }
  expect("cells", cells == want, true);
}

PROBE(priorities) {
  Tracked tracked;
  for (int level = 0; level < 10; ++level) {
    const funnel::Priority priority{level};
    tracked.step_by_pragma(1);
    tracked.step_by_launch(2);
  }
  tracked.step_by_launch(3);
#pragma omp taskwait
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task priority(2) shared(tracked)
  {
    tracked.step_by_pragma(4);
    tracked.step_by_launch(5);
  }
  tracked.unmap_and_check();
}

PROBE(untied_scope) {
  for (int round = 0; round < 50; ++round) {
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task untied
    {
      const funnel::Priority priority{3};
      const int thread = omp_get_thread_num();
      for (int turn = 0; turn < 100; ++turn) {
#pragma omp taskyield
        expect("the scope's thread", omp_get_thread_num(), thread);
      }
    }
  }
}

PROBE(untied_parent) {
  Tracked tracked;
  run_among_strangers([&] {
    tracked.step_by_launch(1);
#pragma omp taskwait
  });
  tracked.unmap_and_check();
}

// Turns are hints: some are never taken, run against the dependences, or are waited for inside.
PROBE(turns) {
  std::vector<Tracked> arrays(4);
  const funnel::SubmissionOrder order;
#pragma omp parallel for num_threads(4)
  for (std::size_t thread = 0; thread < 4; ++thread) {
    for (const std::size_t place : {10 + thread, 2 * thread}) {
      const funnel::Turn turn{order, place};
      arrays[thread].step_by_pragma(1);
      arrays[thread].step_by_launch(2);
      if (thread == 1) {
#pragma omp taskwait
      }
    }
  }
  for (Tracked& tracked : arrays) tracked.unmap_and_check();
}

void launch_once(const funnel::Kernel<int, unsigned*, unsigned>& kernel, funnel::Grid grid,
                 std::size_t count) {
  Tracked tracked;
  funnel::launch(kernel, grid, kLength, funnel::inout(tracked.data(), count), tracked.step(1));
  tracked.unmap_and_check();
}

PROBE(partly_mapped) { launch_once(triple, kGrid, kLength + 1); }
PROBE(wide_block) { launch_once(triple, {1, 2048}, kLength); }
PROBE(much_shared) { launch_once(triple, {2, 256, 1 << 20}, kLength); }
PROBE(no_twin) { launch_once(gpu_only, kGrid, kLength); }

PROBE(unmapped) {
  std::vector<unsigned> values(kLength);
  launch_triple(values.data(), 1);
#pragma omp taskwait
}

}  // namespace
