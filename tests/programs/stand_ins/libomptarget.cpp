// Stands in for a libomptarget that has no shared libLLVM. It opens the CUDA driver by itself, or
// is linked with it if LINKS_DRIVER is defined. It opens one device, and says what it finds there.
#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#ifdef LINKS_DRIVER
#define DRIVER(function) function
#else
#define QUOTED(text) #text
#define DRIVER(function) \
  reinterpret_cast<decltype(&(function))>(dlsym(dlopen("libcuda.so", RTLD_LAZY), QUOTED(function)))
#endif

namespace {

int devices = 0;

}  // namespace

extern "C" void register_binary() __asm__("__tgt_register_lib");
extern "C" void register_binary() {
  CUdevice device = 0;
  CUcontext context = nullptr;
  std::array<char, 64> name{};
  CUdeviceptr memory = 0;
  if (DRIVER(cuInit)(0) != CUDA_SUCCESS || DRIVER(cuDeviceGet)(&device, 0) != CUDA_SUCCESS ||
      DRIVER(cuDevicePrimaryCtxRetain)(&context, device) != CUDA_SUCCESS ||
      DRIVER(cuCtxSetCurrent)(context) != CUDA_SUCCESS ||
      DRIVER(cuDeviceGetName)(name.data(), name.size(), device) != CUDA_SUCCESS ||
      DRIVER(cuMemAlloc)(&memory, 1) != CUDA_SUCCESS) {
    return;
  }
  // The real one imports such functions too, for a tool of its own.
  if (DRIVER(cuMemUnmap)(memory, 1) != CUDA_ERROR_NOT_SUPPORTED) return;
#ifdef CALLS_UNKNOWN_FUNCTION
  cuCtxResetPersistingL2Cache();
#endif
  devices = 1;
  // Only this library's own search path leads to that one.
  const bool finds_library = dlopen("libneighbour.so", RTLD_LAZY) != nullptr;
  std::printf("libomptarget: %s, pool %s, %s\n", name.data(),
              std::getenv("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD"),
              finds_library ? "own search path" : dlerror());
}

extern "C" int device_count() __asm__("omp_get_num_devices");
extern "C" int device_count() { return devices; }
