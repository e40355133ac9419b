// Ends as many CUDA programs do, by resetting the device. With an argument it then starts the
// context afresh. The emulator has no library, so this takes the driver that libomptarget gets.
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstring>
#include <vector>

#include "case.hpp"

#define OPEN_LIBRARY                                                                           \
  "_ZN4llvm3sys14DynamicLibrary19getPermanentLibraryEPKcPNSt7__cxx1112basic_stringIcSt11char_" \
  "traitsIcESaIcEEE"
#define FIND_SYMBOL "_ZN4llvm3sys14DynamicLibrary18getAddressOfSymbolEPKc"

namespace {

void* driver = nullptr;

template <typename Function>
Function* from_driver(const char* name) {
  auto* const find =
      reinterpret_cast<void* (*)(void**, const char*)>(dlsym(RTLD_NEXT, FIND_SYMBOL));
  return reinterpret_cast<Function*>(find(&driver, name));
}

}  // namespace

extern "C" void* open_library(const char* name, void* error) __asm__(OPEN_LIBRARY);
void* open_library(const char* name, void* error) {
  auto* const next = reinterpret_cast<decltype(&open_library)>(dlsym(RTLD_NEXT, OPEN_LIBRARY));
  void* const library = next(name, error);
  if (name != nullptr && std::strstr(name, "libcuda.so") != nullptr) driver = library;
  return library;
}

int main(int argc, char** /*argv*/) {
  std::vector<int> values(1 << 18);
  int* const data = values.data();
#pragma omp target data map(tofrom : data[ : 1 << 18])
  for (int step = 0; step < 200; ++step) {
#pragma omp target nowait depend(inout : data[0])
    ++data[0];
    if (step % 10 != 9) continue;
#pragma omp taskwait
  }
  expect("value", values[0], 200);
  // This returns early, and no call sees it finish.
#pragma omp target enter data map(to : data[ : 8])
  omp_target_free(omp_target_alloc(1 << 20, 0), 0);
  usleep(50'000);

  expect("the driver is known", driver != nullptr, true);
  expect("reset", from_driver<CUresult(CUdevice)>("cuDevicePrimaryCtxReset")(0), CUDA_SUCCESS);
  if (argc > 1) {
    CUcontext context = nullptr;
    expect("retain",
           from_driver<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&context, 0),
           CUDA_SUCCESS);
  }
  return 42;
}
