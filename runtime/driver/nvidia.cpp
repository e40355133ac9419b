#include "driver/nvidia.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "thread/state.hpp"

namespace funnel::driver {

std::optional<Table> load_nvidia(std::string& why_not) {
  const InternalScope internal;
  auto* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    why_not = "NVIDIA's driver, libcuda.so.1, is not installed";
    return std::nullopt;
  }

  Table table;
  const char* missing = nullptr;
  const auto resolve = [&]<typename Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(dlsym(library, symbol));
    if (function == nullptr) missing = symbol;
  };
#define FUNNEL_RESOLVE(member, symbol, type) resolve(table.member, #symbol);
  FUNNEL_DRIVER_FUNCTIONS(FUNNEL_RESOLVE)
#undef FUNNEL_RESOLVE
  if (missing != nullptr) {
    why_not = fmt::format("NVIDIA's driver lacks {}, so it is older than CUDA 12", missing);
    return std::nullopt;
  }
  resolve(table.device_get_uuid, "cuDeviceGetUuid_v2");
  resolve(table.func_set_attribute, "cuFuncSetAttribute");
  resolve(table.func_get_parameter, "cuFuncGetParamInfo");
#if CUDA_VERSION >= 12030
  resolve(table.graph_add_edges, "cuGraphAddDependencies_v2");
#endif

  int devices = 0;
  CUresult result = table.init(0);
  if (result == CUDA_SUCCESS) result = table.device_get_count(&devices);
  if (result != CUDA_SUCCESS || devices == 0) {
    const char* text = nullptr;
    table.get_error_string(result == CUDA_SUCCESS ? CUDA_ERROR_NO_DEVICE : result, &text);
    why_not = fmt::format("NVIDIA's driver says: {}", text != nullptr ? text : "unknown error");
    return std::nullopt;
  }
  return table;
}

}  // namespace funnel::driver
