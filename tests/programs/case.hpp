// What the self-checking programs share. Exit 0 is right, 1 is wrong, 77 needs a second GPU, 78
// needs clang 19, and 79 needs clang 22.
#pragma once

#include <omp.h>

#include <cstdio>
#include <cstdlib>

// The programs index with `int`, as the codes that they stand for do.
#pragma clang diagnostic ignored "-Wsign-conversion"

/// Keeps a thread or a kernel busy, so that work which fails to wait for it gets ahead.
inline void spin(double ms) {
  for (const double start = omp_get_wtime(); omp_get_wtime() - start < ms * 1e-3;) {
  }
}

inline void expect(const char* what, long got, long want) {
  if (got == want) return;
  std::fprintf(stderr, "%s: got %ld, wanted %ld\n", what, got, want);
  std::_Exit(1);
}
