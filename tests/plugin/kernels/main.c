// Makes a program of a file of kernels. None of them is run.

#pragma omp begin declare target
int defined_elsewhere(int i) { return i + 1; }
#pragma omp end declare target

int main(void) { return 0; }
