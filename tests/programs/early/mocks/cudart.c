// Like the shared CUDA runtime, this opens the driver when it is first called.
#include <dlfcn.h>
#include <stddef.h>

int mock_start_cudart(void) { return dlopen("libcuda.so.1", RTLD_LAZY) == NULL; }
