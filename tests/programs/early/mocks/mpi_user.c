// Calls the functions of mpi.c. Each function returns 0 if it gets the right answer.
int MPI_Barrier(int communicator);
int PMPI_Barrier(int communicator);
double MPI_Wtime(void);
double PMPI_Wtime(void);

int barrier(void) { return MPI_Barrier(3) != 3; }
int profiled_barrier(void) { return PMPI_Barrier(3) != 3; }
int wtime(void) { return MPI_Wtime() != 1; }
int profiled_wtime(void) { return PMPI_Wtime() != 1; }
