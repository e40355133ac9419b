// A kernel that the plugin reshapes, unless that is turned off.
int main(void) {
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 100; ++i) sum += i;
  return sum != 4950;
}
