// An MPI library whose calls read none of the C library's clocks.
int MPI_Barrier(int communicator) { return communicator; }
int PMPI_Barrier(int communicator) { return communicator; }
double MPI_Wtime(void) { return 1; }
double PMPI_Wtime(void) { return 1; }
