// Plays a cubin: it has a variable that its twin lacks.
extern "C" {
char __omp_rtl_device_environment[48];
}
