// A kernel that may run on any grid.
int main(void) {
  int x[64];
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 64; ++i) x[i] = i;
  return x[42] != 42;
}
