#include "case.hpp"
int main(int, char** v) {
  int n = atoi(v[1]);
  for (int k=0;k<2;++k){
#pragma omp target nowait
  {}
  }
  double t = omp_get_wtime();
  for (int i = 0; i < n; ++i) omp_target_free(omp_target_alloc(64, 0), 0);
  printf("%.2f us each\n", (omp_get_wtime() - t) / n * 1e6);
}
