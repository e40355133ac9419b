// Ranks in a ring pass a value on by way of the host, as a program does whose MPI is not GPU-aware.
#include <mpi.h>

#include "witness.hpp"

namespace {

void exchange_halos(int rank, int ranks) {
  constexpr int kSteps = 20;
  int cell = rank, halo = 0;
#pragma omp target data map(tofrom : cell) map(alloc : halo)
  expect_count("early_returns", 3 * kSteps, [&] {
    for (int step = 0; step < kSteps; ++step) {
#pragma omp target map(cell, halo)
      spin(0.5), halo = cell;
#pragma omp target update from(halo)
      MPI_Sendrecv_replace(&halo, 1, MPI_INT, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks, 0,
                           MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp target update to(halo)
#pragma omp target map(cell, halo)
      cell = halo + 100;
    }
  });
  expect("cell", cell, 100 * kSteps + (rank + kSteps * (ranks - 1)) % ranks);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Witness witness;
  // MPI has started threads of its own.
  witness.earn_early_return();
  witness.expect_wait("MPI_Barrier", [] { MPI_Barrier(MPI_COMM_WORLD); });
  witness.expect_wait("MPI_Wtime", MPI_Wtime);
  exchange_halos(rank, ranks);
  std::printf("right among %d\n", ranks);
  MPI_Finalize();
}
