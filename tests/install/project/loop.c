// Kernels that may run on any grid. They have different numbers of parameters, which stock LLVM 19
// cannot link at -O1.
int main(void) {
  int x[64], y[64];
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 64; ++i) x[i] = i;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 64; ++i) y[i] = x[i];
  return y[42] != 42;
}
