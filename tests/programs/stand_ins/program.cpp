// Registers device code, and then calls the CUDA driver by itself.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** /*argv*/) {
  if (argc > 1) {
#pragma omp target
    {
    }
  }
  auto* const count_devices = reinterpret_cast<decltype(&cuDeviceGetCount)>(
      dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuDeviceGetCount"));
  int devices = 0;
  count_devices(&devices);
  std::printf("program: %d devices\n", devices);
}
