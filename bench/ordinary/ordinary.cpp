// Offloading as most programs write it: no `nowait` and no `depend`. Each workload is the inner
// loop of one kind of application. Its checksum must agree with the host's, which comes from one
// more run there unless the workload has a formula for it.
// Usage: bench-ordinary [NAME...]   WORKLOAD_DIVISOR=N shortens the runs. Exit 1 on a wrong result.
#include <omp.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <utility>
#include <vector>

#include "workload.hpp"

namespace {

using funnel::bench::scaled;
using Array = std::vector<unsigned>;
constexpr int kRuns = 5, kSide = 256, kCells = kSide * kSide;
double step_seconds;
bool ran_on_host;

Array ramp(int size, unsigned first) {
  Array array(static_cast<std::size_t>(size));
  std::iota(array.begin(), array.end(), first);
  return array;
}

unsigned checksum(const Array& array) {
  return std::accumulate(array.begin(), array.end(), 0U,
                         [](unsigned sum, unsigned x) { return sum * 31 + x; });
}

int steps_in_run(int at_full_size) { return std::max(2, scaled(at_full_size)); }

// Each run ends by reading a value back, so work that is still queued counts in its time.
template <typename Step>
void time_steps(int steps, const unsigned* last_written, Step step) {
  steps = steps_in_run(steps);
  std::vector<double> times;
  for (int run = 0; run < kRuns; ++run) {
    const double start = omp_get_wtime();
    for (int i = 0; i < steps; ++i) step(static_cast<unsigned>(i));
    unsigned value;
#pragma omp target map(from : value, ran_on_host)
    value = *last_written, ran_on_host = omp_is_initial_device();
    times.push_back((omp_get_wtime() - start) / steps);
  }
  step_seconds = funnel::bench::median(times);
}

void sweep(unsigned* to, const unsigned* from, unsigned term) {
#pragma omp target teams distribute parallel for collapse(2)
  for (int y = 1; y < kSide - 1; ++y)
    for (int x = 1; x < kSide - 1; ++x) {
      const int at = y * kSide + x;
      to[at] = from[at - 1] + from[at + 1] + from[at - kSide] + 3 * from[at + kSide] + term;
    }
}

void reflect(unsigned* field) {
#pragma omp target teams distribute parallel for
  for (int x = 0; x < kSide; ++x) field[x] = field[kSide + x];
}

// Explicit hydrodynamics: 15 sweeps with their boundaries, and a minimum that sets the next time
// step.
unsigned hydro() {
  Array a = ramp(kCells, 1), b = a;
  unsigned *u = a.data(), *v = b.data(), dt = 1;
#pragma omp target enter data map(to : u[ : kCells], v[ : kCells])
  time_steps(60, u, [&](unsigned) {
    for (unsigned stage = 0; stage < 15; ++stage, std::swap(u, v))
      sweep(v, u, dt + stage), reflect(v);
    dt = ~0U;
#pragma omp target teams distribute parallel for reduction(min : dt)
    for (int i = kSide; i < kCells; ++i) dt = std::min(dt, u[i] * 2654435761U);
  });
#pragma omp target exit data map(from : u[ : kCells], v[ : kCells])
  return checksum(a) + checksum(b);
}

// The shape of conjugate gradients: the host needs a sum after two of every three kernels.
unsigned solver() {
  constexpr int n = 1 << 18;
  Array ps = ramp(n, 1), ws = ps, rs = ps;
  unsigned *p = ps.data(), *w = ws.data(), *r = rs.data();
#pragma omp target enter data map(to : p[ : n], w[ : n], r[ : n])
  time_steps(300, p, [&](unsigned) {
    unsigned alpha = 0, beta = 0;
#pragma omp target teams distribute parallel for reduction(+ : alpha)
    for (int i = 1; i < n - 1; ++i) alpha += p[i] * (w[i] = p[i - 1] + 5 * p[i] + p[i + 1]);
#pragma omp target teams distribute parallel for reduction(+ : beta)
    for (int i = 0; i < n; ++i) beta += (r[i] -= alpha * w[i]) >> 3;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; ++i) p[i] = r[i] + (beta | 1) * p[i];
  });
#pragma omp target exit data map(from : p[ : n], w[ : n], r[ : n])
  return checksum(ps) + checksum(rs);
}

// C++ objects whose methods offload: each kernel reaches its data through `this`.
struct Field {
  unsigned* data;
  int size;
  explicit Field(Array& array) : data{array.data()}, size{static_cast<int>(array.size())} {
#pragma omp target enter data map(to : this[ : 1]) map(to : data[ : size])
  }
  ~Field() {
#pragma omp target exit data map(from : data[ : size]) map(release : this[ : 1])
  }
  void add(const Field& other, unsigned weight) {
#pragma omp target teams distribute parallel for map(tofrom : data[ : size]) \
    map(to : other.data[ : size])
    for (int i = 0; i < size; ++i) data[i] = data[i] * 3 + weight * other.data[size - 1 - i];
  }
};

unsigned members() {
  Array a = ramp(kCells, 1), b = ramp(kCells, 7);
  {
    Field x{a}, y{b};
    time_steps(100, b.data(), [&](unsigned step) {
      for (unsigned stage = 0; stage < 5; ++stage) x.add(y, step), y.add(x, stage);
    });
  }
  return checksum(a) + checksum(b);
}

// A portability layer: a closure of device pointers goes to the kernel by value.
template <typename Body>
void forall(int count, Body body) {
#pragma omp target teams distribute parallel for firstprivate(body)
  for (int i = 0; i < count; ++i) body(i);
}

unsigned lambdas() {
  struct View {
    unsigned* data;
    int size;
  };
  Array a = ramp(kCells, 1), b = ramp(kCells, 7);
  unsigned *u = a.data(), *v = b.data();
#pragma omp target enter data map(to : u[ : kCells], v[ : kCells])
  const int device = omp_get_default_device();
  View from{static_cast<unsigned*>(omp_get_mapped_ptr(u, device)), kCells};
  View to{static_cast<unsigned*>(omp_get_mapped_ptr(v, device)), kCells};
  time_steps(100, u, [&](unsigned step) {
    for (int stage = 0; stage < 10; ++stage, std::swap(from, to))
      forall(kCells,
             [=](int i) { to.data[i] = to.data[i] * 3 + from.data[from.size - 1 - i] + step; });
  });
#pragma omp target exit data map(from : u[ : kCells], v[ : kCells])
  return checksum(a) + checksum(b);
}

// One rank of a decomposed domain: pack an edge, exchange it on the host, unpack it, and sweep.
unsigned halo() {
  Array a = ramp(kCells, 1), b = a, edges(kSide);
  unsigned *u = a.data(), *v = b.data(), *edge = edges.data();
#pragma omp target enter data map(to : u[ : kCells], v[ : kCells], edge[ : kSide])
  time_steps(200, u, [&](unsigned step) {
#pragma omp target teams distribute parallel for
    for (int y = 0; y < kSide; ++y) edge[y] = u[y * kSide + 1];
#pragma omp target update from(edge[ : kSide])
    std::ranges::reverse(edges);
#pragma omp target update to(edge[ : kSide])
#pragma omp target teams distribute parallel for
    for (int y = 0; y < kSide; ++y) u[y * kSide] = edge[y];
    for (int stage = 0; stage < 4; ++stage, std::swap(u, v)) sweep(v, u, step);
  });
#pragma omp target exit data map(from : u[ : kCells], v[ : kCells]) map(delete : edge[ : kSide])
  return checksum(a) + checksum(b);
}

// A subroutine with a work array and a table of coefficients that it maps at every call.
void filter(unsigned* u, unsigned* work, unsigned step) {
  unsigned weights[8];
  std::iota(weights, weights + 8, step);
#pragma omp target data map(alloc : work[ : kCells]) map(to : weights)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < kCells; ++i) work[i] = u[i] * weights[i % 8];
#pragma omp target teams distribute parallel for
    for (int i = 0; i < kCells; ++i) u[i] += work[kCells - 1 - i] + 1;
  }
}

unsigned temporaries() {
  Array a = ramp(kCells, 1), scratch(kCells);
  unsigned* u = a.data();
#pragma omp target enter data map(to : u[ : kCells])
  time_steps(300, u, [&](unsigned step) { filter(u, scratch.data(), step); });
#pragma omp target exit data map(from : u[ : kCells])
  return checksum(a);
}

// Monte Carlo: each of eight threads sends a move, runs four kernels and reads the outcome.
constexpr int kWalkers = 8, kState = 4096, kMessage = 64, kMoves = 10;

void walk(int walker, unsigned* x, unsigned* io) {
  for (int move = 0; move < kMoves; ++move) {
    io[move] += io[0] % 7 + static_cast<unsigned>(walker);
#pragma omp target teams distribute parallel for map(always, to : io[ : kMessage])
    for (int i = 0; i < kState; ++i) x[i] = x[i] * 5 + io[i % kMessage];
    for (int part = 1; part < 3; ++part) {
#pragma omp target teams distribute parallel for
      for (int i = 0; i < kState; ++i) x[i] = x[i] * 5 + io[(i + part) % kMessage];
    }
#pragma omp target teams distribute parallel for map(always, from : io[ : kMessage])
    for (int i = 0; i < kMessage; ++i) io[i] = x[i * 17] >> 3;
  }
}

unsigned walkers() {
  Array states = ramp(kWalkers * kState, 1), exchange(kWalkers * kMessage, 2);
  unsigned *x = states.data(), *io = exchange.data();
#pragma omp target enter data map(to : x[ : kWalkers * kState], io[ : kWalkers * kMessage])
  time_steps(20, x, [&](unsigned) {
    if (omp_get_default_device() ==
        omp_get_initial_device()) {  // libomp aborts on host teams in a team
      for (int t = 0; t < kWalkers; ++t) walk(t, x + t * kState, io + t * kMessage);
      return;
    }
#pragma omp parallel for num_threads(kWalkers)
    for (int t = 0; t < kWalkers; ++t) walk(t, x + t * kState, io + t * kMessage);
  });
#pragma omp target exit data map(from : x[ : kWalkers * kState]) \
    map(delete : io[ : kWalkers * kMessage])
  step_seconds /= kWalkers * kMoves;
  return checksum(states) + checksum(exchange);
}

// A first port: 4 MiB go to the device and back around every kernel.
unsigned unported() {
  const int n = scaled(1 << 20);
  Array a = ramp(n, 1);
  unsigned *x = a.data(), zero = 0, *anchor = &zero;
#pragma omp target data map(to : anchor[ : 1])
  time_steps(20, anchor, [&](unsigned step) {
#pragma omp target teams distribute parallel for map(tofrom : x[ : n])
    for (int i = 0; i < n; ++i) x[i] = x[i] * 3 + step;
  });
  return checksum(a);
}

// Kernels long enough that only their own speed counts: three arrays of 128 MiB.
constexpr int kStreamed = 1 << 25, kStreamingSteps = 10;

enum class Streaming { triad, dot, dot_by_many_teams };

template <Streaming kKind>
unsigned streaming() {
  const int n = scaled(scaled(kStreamed));
  Array as = ramp(n, 1), bs = as, cs = as;
  unsigned *a = as.data(), *b = bs.data(), *c = cs.data(), total = 0;
#pragma omp target enter data map(to : a[ : n], b[ : n], c[ : n])
  time_steps(kStreamingSteps, a, [&](unsigned step) {
    if constexpr (kKind == Streaming::dot) {
#pragma omp target teams distribute parallel for reduction(+ : total)
      for (int i = 0; i < n; ++i) total += b[i] * c[i] + step;
    } else if constexpr (kKind == Streaming::dot_by_many_teams) {
#pragma omp target teams distribute parallel for reduction(+ : total) num_teams(16384)
      for (int i = 0; i < n; ++i) total += b[i] * c[i] + step;
    } else {
#pragma omp target teams distribute parallel for
      for (int i = 0; i < n; ++i) a[i] = b[i] + (step + 1) * c[i];
      std::swap(a, b);
    }
  });
#pragma omp target exit data map(from : a[ : n], b[ : n]) map(delete : c[ : n])
  return checksum(as) + checksum(bs) + total;
}

// The host would take seconds to run `streaming`. But each array stays a multiple of the first
// ramp, and a checksum is linear, so it is enough to follow the factors.
template <bool kSums>
unsigned streaming_by_formula() {
  const auto n = static_cast<unsigned>(scaled(scaled(kStreamed)));
  unsigned of_ramp = 0, squares = 0, a = 1, b = 1, total = 0;
  for (unsigned x = 1; x <= n; ++x) of_ramp = of_ramp * 31 + x, squares += x * x;
  for (int run = 0; run < kRuns; ++run) {
    for (unsigned step = 0; std::cmp_less(step, steps_in_run(kStreamingSteps)); ++step) {
      if constexpr (kSums) {
        total += squares + n * step;
      } else {
        a = std::exchange(b, b + step + 1);
      }
    }
  }
  return (a + b) * of_ramp + total;
}

// A five-point stencil on 4096x4096 doubles. The host adds in the same order.
unsigned jacobi() {
  const int side = std::max(16, scaled(4096)), cells = side * side;
  const Array start = ramp(cells, 1);
  std::vector<double> a(start.begin(), start.end()), b = a;
  double *u = a.data(), *v = b.data();
  const unsigned* anchor = start.data();
#pragma omp target enter data map(to : u[ : cells], v[ : cells], anchor[ : 1])
  time_steps(8, anchor, [&](unsigned) {
#pragma omp target teams distribute parallel for collapse(2)
    for (int y = 1; y < side - 1; ++y)
      for (int x = 1; x < side - 1; ++x) {
        const int at = y * side + x;
        v[at] = (u[at] + u[at - 1] + u[at + 1] + u[at - side] + u[at + side]) * 0.19;
      }
    std::swap(u, v);
  });
#pragma omp target exit data map(from : u[ : cells], v[ : cells]) map(delete : anchor[ : 1])
  return checksum({a.begin(), a.end()}) + checksum({b.begin(), b.end()});
}

// The first loop of a process, with no warm-up: a five-point stencil straight after 64 MiB have
// gone to the device. The figure means that only if no other workload ran before it.
unsigned first_run() {
  constexpr unsigned launches = 30;
  const int side = std::max(16, scaled(4096)), cells = side * side;
  Array a = ramp(cells, 1), b(a.size());
  unsigned *u = a.data(), *v = b.data();
#pragma omp target data map(tofrom : u[ : cells]) map(alloc : v[ : cells])
  {
    unsigned *from = u, *to = v;
    const double start = omp_get_wtime();
    for (unsigned launch = 0; launch < launches; ++launch, std::swap(from, to)) {
#pragma omp target teams distribute parallel for collapse(2)
      for (int y = 0; y < side; ++y)
        for (int x = 0; x < side; ++x) {
          const int at = y * side + x;
          const bool inside = x > 0 && x < side - 1 && y > 0 && y < side - 1;
          to[at] =
              from[at] + launch +
              (inside ? from[at - 1] + from[at + 1] + from[at - side] + 3 * from[at + side] : 0);
        }
    }
#pragma omp target update from(u[ : 1])
    step_seconds = (omp_get_wtime() - start) / launches;
#pragma omp target map(from : ran_on_host)
    ran_on_host = omp_is_initial_device();
  }
  return checksum(a);
}

/// `expected` runs with the host as the default device. It is `run` itself unless it is given.
funnel::bench::Workload checked(const char* name, unsigned (*run)(),
                                unsigned (*expected)() = nullptr) {
  return {name, [=] {
            const int device = omp_get_default_device();
            const unsigned got = run();
            const double seconds = step_seconds;
            const bool offloaded = !ran_on_host;
            omp_set_default_device(omp_get_initial_device());
            const bool right = got == (expected != nullptr ? expected : run)() && offloaded;
            omp_set_default_device(device);
            funnel::bench::report(name, seconds * 1e6, "us/step", right);
          }};
}

}  // namespace

int main(int argc, char** argv) {
  if (omp_get_num_devices() == 0) {
    std::fputs("bench-ordinary: no offload device\n", stderr);
    return 2;
  }
  return funnel::bench::run_workloads(
      {argv + 1, argv + argc},
      {checked("first-run", first_run), checked("hydro", hydro), checked("solver", solver),
       checked("members", members), checked("lambdas", lambdas), checked("halo", halo),
       checked("temporaries", temporaries), checked("walkers", walkers),
       checked("unported", unported),
       checked("triad", streaming<Streaming::triad>, streaming_by_formula<false>),
       checked("dot", streaming<Streaming::dot>, streaming_by_formula<true>),
       checked("many-teams", streaming<Streaming::dot_by_many_teams>, streaming_by_formula<true>),
       checked("jacobi", jacobi)});
}
