// Every kernel here gives the same bits on any grid, and must be marked.
#undef NDEBUG
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstddef>

// Nothing calls the functions with the kernels, so they need external linkage to be compiled.
// NOLINTBEGIN(misc-use-internal-linkage, misc-use-anonymous-namespace)

void scalars_by_value(int n, double* x, double factor) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] *= factor;
}

void collapsed_simd(std::size_t n, float* x) {
#pragma omp target teams distribute parallel for simd collapse(2)
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = 0; j < n; ++j) x[i * n + j] += 1;
}

void teams_loop(unsigned n, int* x) {
#pragma omp target teams loop
  for (unsigned i = 0; i < n; ++i) x[i] += 1;
}

void nested_in_teams(int n, int* x, int term) {
#pragma omp target teams
#pragma omp distribute parallel for
  for (int i = 0; i < n; ++i) x[i] += term;
}

// The body reads `n`, `x` and `term` through pointers to the kernel's own variables.
void nested_in_target(int n, int* x, int term) {
#pragma omp target
#pragma omp teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] += term;
}

void default_schedule_spelt_out(int n, int* x) {
#pragma omp target teams distribute parallel for schedule(static, 1)
  for (int i = 0; i < n; ++i) x[i] = i;
}

void condition_on_the_target_alone(int n, int* x, bool offload) {
#pragma omp target teams distribute parallel for if (target : offload)
  for (int i = 0; i < n; ++i) x[i] = i;
}

// Each iteration writes `count` before it reads it.
void firstprivate_as_scratch(int n, int* x, int count) {
#pragma omp target teams distribute parallel for firstprivate(count)
  for (int i = 0; i < n; ++i) {
    for (count = 0; count < 3; ++count) x[i] += count;
  }
}

// The variable is not mapped, so its last value never leaves a thread.
void unmapped_lastprivate(int n, int* x, int last) {
#pragma omp target teams distribute parallel for lastprivate(last)
  for (int i = 0; i < n; ++i) x[i] = last = i;
}

void private_temporaries(int n, double* x) {
  std::array<double, 4> powers;
#pragma omp target teams distribute parallel for private(powers)
  for (int i = 0; i < n; ++i) {
    std::array<double, 4> sums{};
    for (std::size_t k = 0; k < 4; ++k) powers[k] = std::pow(x[i], k), sums[k] += powers[k];
    x[i] = std::max(sums[1], sums[3]);
  }
}

// Clang allocates `whole` from the OpenMP runtime, since its address is taken.
static double fraction_times_whole(double x) {
  double whole = 0;
  const double fraction = std::modf(x, &whole);
  return fraction * whole;
}

void mathematics(int n, double* x) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = fraction_times_whole(std::exp(std::sin(x[i])));
}

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

void recursion(int n, int* x) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = fibonacci(x[i]);
}

void assertion(int n, int* x) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) assert(x[i]++ >= 0);
}

#pragma omp begin declare target
int table[8];
#pragma omp end declare target

void global_variable(int* x) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 8; ++i) table[i] += x[i];
}

void histogram(int n, const int* x, int* bins) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) {
#pragma omp atomic
    bins[x[i]] += 1;
#pragma omp atomic
    bins[0] -= 1;
  }
}

void integer_maximum(int n, const int* x, int* most) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) {
#pragma omp atomic compare
    *most = *most < x[i] ? x[i] : *most;
  }
}

struct Field {
  double* data;
  int size;
  void scale(double factor) const;
};

void Field::scale(double factor) const {
#pragma omp target teams distribute parallel for map(tofrom : data[ : size])
  for (int i = 0; i < size; ++i) data[i] *= factor;
}

template <typename Body>
void for_each_index(int n, Body body) {
#pragma omp target teams distribute parallel for firstprivate(body)
  for (int i = 0; i < n; ++i) body(i);
}

void closure(Field to, Field from) {
  for_each_index(to.size, [=](int i) { to.data[i] = from.data[i]; });
}

// One constructor makes the copy that outlives the chunks, and also the copy for each chunk.
struct View {
  View(const View& other) : data{other.data}, generation{other.generation + 1} {}
  int* data;
  int generation;
};

void copy_constructor(int n, View view) {
#pragma omp target teams distribute parallel for firstprivate(view)
  for (int i = 0; i < n; ++i) view.data[i] = view.generation;
}

void team_copy_that_is_only_read(int n, Field field) {
#pragma omp target teams firstprivate(field)
#pragma omp distribute parallel for
  for (int i = 0; i < n; ++i) field.data[i] = field.size;
}

// NOLINTEND(misc-use-internal-linkage, misc-use-anonymous-namespace)
