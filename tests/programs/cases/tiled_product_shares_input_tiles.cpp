// Target tasks that map the same input at the same time all see it fully copied, while
// inout dependences serialise the updates of each output tile.
//
// Path: tasks == 384, slow_path_tasks == 0, first_runs <= 1, inline_waits == 0, tokens >= 6
#include <vector>

#include "case.hpp"

namespace {

constexpr int tiles = 4, edge = 16, area = edge * edge, n = tiles * edge;
int at(int row, int col) {
  return (row / edge * tiles + col / edge) * area + row % edge * edge + col % edge;
}

void check(const std::vector<int>& A, const std::vector<int>& B, const std::vector<int>& C) {
  for (int row = 0; row < n; ++row)
    for (int col = 0; col < n; ++col) {
      long want = 0;
      for (int k = 0; k < n; ++k) want += A[at(row, k)] * B[at(k, col)];
      expect("product element", C[at(row, col)], want);
    }
}

}  // namespace

int main() {
  std::vector<int> A(n * n), B(n * n);
  for (int round = 0; round < 6; ++round) {
    std::vector<int> C(n * n);
    for (int i = 0; i < n * n; ++i) A[i] = (i + round) % 7, B[i] = (3 * i + round) % 11;
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int k = 0; k < n; k += edge)
      for (int row = 0; row < n; row += edge)
        for (int col = 0; col < n; col += edge) {
          int *a = &A[at(row, k)], *b = &B[at(k, col)], *c = &C[at(row, col)];
#pragma omp target nowait depend(in : a[0], b[0]) depend(inout : c[0]) \
    map(to : a[ : area], b[ : area]) map(tofrom : c[ : area])
          {
            int sum[area];
            for (int e = 0; e < area; ++e) {
              sum[e] = c[e];
              for (int m = 0; m < edge; ++m)
                sum[e] += a[e / edge * edge + m] * b[m * edge + e % edge];
            }
            spin(row == col && k == row ? 8 : 0.1);
            for (int e = 0; e < area; ++e) c[e] = sum[e];
          }
        }
    check(A, B, C);
  }
}
