// Every kernel here gives the same bits on any grid, and must be marked.
#include <complex.h>
#include <math.h>

struct Line {
  double slope, offset;
};

static double height(const struct Line* line, double x) { return line->slope * x + line->offset; }

void counter_declared_outside(int n, double* x) {
  int i;
#pragma omp target teams distribute parallel for simd
  for (i = 0; i < n; ++i) x[i] = sqrt(x[i]) + fabs(x[i]);
}

void structure_by_value(long n, double* x, struct Line line) {
#pragma omp target teams distribute parallel for firstprivate(line)
  for (long i = n - 1; i >= 0; i -= 2) x[i] = height(&line, x[i]);
}

void variable_length_array(int n, double x[n][n]) {
#pragma omp target teams distribute parallel for collapse(2)
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) x[i][j] = i + j;
}

void complex_numbers(int n, double complex* x) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) x[i] = x[i] * x[i] / (x[i] + 1);
}
