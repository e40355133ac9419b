// Opens, uses and closes offloading libraries. It has no device code and no OpenMP of its own.
// Usage: loader FOLDER [--cuda-first] [--keep-one] [--watch-environment]
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

void require(bool holds, const char* what) {
  if (holds) return;
  const char* const why = dlerror();
  std::fprintf(stderr, "%s: %s\n", what, why != nullptr ? why : "failed");
  std::_Exit(1);
}

template <typename Function>
Function* find(void* library, const char* name) {
  void* const symbol = dlsym(library, name);
  require(symbol != nullptr, name);
  return reinterpret_cast<Function*>(symbol);
}

// As a program does that has used the CUDA runtime before it offloads.
void start_cuda() {
  void* const cuda = dlopen("libcuda.so", RTLD_NOW | RTLD_GLOBAL);
  require(cuda != nullptr, "libcuda.so");
  CUcontext context = nullptr;
  require(find<decltype(cuInit)>(cuda, "cuInit")(0) == CUDA_SUCCESS, "cuInit");
  require(find<decltype(cuDevicePrimaryCtxRetain)>(cuda, "cuDevicePrimaryCtxRetain")(&context, 0) ==
              CUDA_SUCCESS,
          "cuDevicePrimaryCtxRetain");
  require(find<decltype(cuCtxSetCurrent)>(cuda, "cuCtxSetCurrent")(context) == CUDA_SUCCESS,
          "cuCtxSetCurrent");
}

/// Where the list of variables is, and where each of its entries is. Setting a variable moves one
/// of them, even if the old state is restored at once.
std::vector<const void*> environment_addresses() {
  std::vector<const void*> addresses{static_cast<const void*>(environ)};
  for (char** entry = environ; *entry != nullptr; ++entry) addresses.push_back(*entry);
  return addresses;
}

void* use_plugin(const std::string& folder, unsigned long factor) {
  const std::string path = folder + "/libplugin" + std::to_string(factor) + ".so";
  void* const plugin = dlopen(path.c_str(), RTLD_NOW);
  require(plugin != nullptr, "dlopen");
  constexpr int steps = 100;
  unsigned long want = 1;
  for (int step = 0; step < steps; ++step) want = factor * want + 1;
  require(find<unsigned long(unsigned long, int)>(plugin, "advance")(1, steps) == want, "result");
  return plugin;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto environment = environment_addresses();
  if (std::ranges::count(arguments, "--cuda-first") != 0) start_cuda();
  if (std::ranges::count(arguments, "--keep-one") != 0) use_plugin(arguments.at(0), 3);
  for (const unsigned long factor : {3UL, 5UL, 3UL, 5UL})
    dlclose(use_plugin(arguments.at(0), factor));
  if (std::ranges::count(arguments, "--watch-environment") != 0) {
    require(environment_addresses() == environment, "the environment is as it was");
  }
}
