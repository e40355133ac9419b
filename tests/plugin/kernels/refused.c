// No kernel here may be marked. The line above each one gives the reason that the plugin must
// state. They stand apart from refused.cpp, which would take minutes to link with them.

void one_thread(int* x) {
  // Refused: it is not a combined
#pragma omp target
  *x += 1;
}

void one_team(int n, int* x) {
  // Refused: it is not a combined
#pragma omp target parallel for
  for (int i = 0; i < n; ++i) x[i] = i;
}

void inner_reduction(int n, double* x) {
  // Refused: it is not a combined
#pragma omp target teams distribute
  for (int i = 0; i < n; ++i) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int j = 0; j < n; ++j) sum += x[i * n + j];
    x[i] = sum;
  }
}

// A combined loop can have a scan only in such a region.
void parallel_region_in_the_body(int n, int* x) {
  // Refused: it calls __kmpc_parallel_51
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) {
#pragma omp parallel for
    for (int j = 0; j < 4; ++j) x[4 * i + j] = j;
  }
}
