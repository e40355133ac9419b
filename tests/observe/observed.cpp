// A program whose counts the tests know. Its pragmas have made-up places, which the tests look for.
#include <omp.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

constexpr int kSize = 256;

// Each round forks a long and a brief kernel, and joins them.
bool diamonds(int rounds) {
  std::vector<unsigned> data(3 * kSize, 1);
  unsigned *x = data.data(), *left = x + kSize, *right = left + kSize;
#line 10 "my \"odd\" <dir> & co\\/solver.cpp"
#pragma omp target enter data map(to : x[ : 3 * kSize])
  for (int round = 0; round < rounds; ++round) {
    for (int step = 0; step < 8; ++step) {
#line 20
#pragma omp target nowait depend(in : x[0]) depend(out : left[0])
      for (volatile int i = 0; i < 150; i = i + 1) left[i] = x[0];
#line 30
#pragma omp target nowait depend(in : x[0]) depend(out : right[0])
      right[0] = x[0];
#line 40
#pragma omp target nowait depend(in : left[0], right[0]) depend(out : x[0])
      x[0] = (left[0] + right[0]) / 2 + 1;
    }
#line 50
#pragma omp target update from(x[ : kSize]) nowait depend(inout : x[0])
#line 60
#pragma omp taskwait
  }
#line 70
#pragma omp target exit data map(delete : x[ : 3 * kSize])
  return x[0] == 1 + 8 * static_cast<unsigned>(rounds);
}

struct Owner {
  int value = 1;
  ~Owner() { value = 0; }
};

bool detours() {
  std::vector<char> large(1 << 20, 1);
  char* const data = large.data();
  int value = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int round = 0; round < 3; ++round) {
    omp_event_handle_t event{};
#line 100
#pragma omp task depend(out : value) detach(event)
    ++value;
#line 110
#pragma omp target nowait depend(inout : value) map(tofrom : value) map(to : data[ : 1 << 20])
    value += data[5];
    omp_fulfill_event(event);
#pragma omp taskwait
    const Owner owner;
#line 120
#pragma omp target nowait firstprivate(owner) map(tofrom : value)
    value += owner.value;
#pragma omp taskwait
  }
  return value == 9;
}

// The optimiser gives the two updates one call, and libomp gives the two parents one address.
bool lookalikes(int rounds) {
  int a = 0, b = 0;
#pragma omp target data map(to : a, b)
  for (int round = 0; round < rounds; ++round) {
    if (round % 3 == 0) {  // NOLINT(bugprone-branch-clone): it does not read the pragmas
#line 200
#pragma omp target update to(a)
    } else {
#line 210
#pragma omp target update to(b)
    }
#pragma omp task if (false) shared(a)
    {
#pragma omp target nowait depend(inout : a) map(alloc : a)
      ++a;
#pragma omp taskwait
    }
  }
  std::puts("the program's own output");
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  if (std::string_view{argv[1]} == "lookalikes") return lookalikes(3 * argc) ? 0 : 1;
  return (std::string_view{argv[1]} == "detours" ? detours() : diamonds(std::atoi(argv[1]))) ? 0
                                                                                             : 1;
}
