// What every mock library can do. Funnel tells them apart by their names, and by what they link.
// Each function returns 0 if it succeeds. None ends in a jump, which would hide who made the call.
#include <dlfcn.h>
#include <stddef.h>
#include <time.h>

int mock_open(const char* file) { return dlopen(file, RTLD_LAZY) == NULL; }

int mock_open_and_start_cudart(void) {
  void* const cudart = dlopen("libcudart.so.mock", RTLD_LAZY);
  return cudart == NULL || ((int (*)(void))dlsym(cudart, "mock_start_cudart"))() != 0;
}

int mock_read_clock(void) { return clock() == (clock_t)-1; }

int mock_call(void (*function)(void)) {
  function();
  return 0;
}
