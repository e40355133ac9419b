#include "gpus.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <sstream>
#include <stdexcept>

#include "text.hpp"

namespace funnel::cli {
namespace {

/// Toolkits before CUDA 12.3 have no name for it, and their drivers refuse it.
constexpr int kMpsEnabledAttribute = 133;

class Driver {
 public:
  Driver() : library_{dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)} {
    if (!library_) throw std::runtime_error{"NVIDIA's driver, libcuda.so.1, is not installed"};
  }

  template <typename Function>
  [[nodiscard]] Function find(const char* symbol) const {
    const auto function = reinterpret_cast<Function>(dlsym(library_.get(), symbol));
    if (function == nullptr) {
      throw std::runtime_error{
          fmt::format("NVIDIA's driver lacks {}, so it is older than CUDA 12", symbol)};
    }
    return function;
  }

  template <typename Function, typename... Arguments>
  void call(const char* symbol, Arguments... arguments) const {
    const CUresult result = find<Function>(symbol)(arguments...);
    if (result == CUDA_SUCCESS) return;
    const char* text = nullptr;
    find<PFN_cuGetErrorString_v6000>("cuGetErrorString")(result, &text);
    throw std::runtime_error{
        fmt::format("NVIDIA's driver says: {}", text != nullptr ? text : "unknown error")};
  }

  /// 0 if the driver does not know it.
  [[nodiscard]] int attribute(CUdevice device, int which) const {
    int value = 0;
    const auto get = find<CUresult (*)(int*, int, CUdevice)>("cuDeviceGetAttribute");
    return get(&value, which, device) == CUDA_SUCCESS ? value : 0;
  }

  [[nodiscard]] std::string uuid(CUdevice device, const char* symbol) const {
    CUuuid id{};
    call<CUresult (*)(CUuuid*, CUdevice)>(symbol, &id, device);
    std::string text;
    for (const char byte : id.bytes) text += fmt::format("{:02x}", static_cast<std::uint8_t>(byte));
    for (const std::size_t place : {20U, 16U, 12U, 8U}) text.insert(place, "-");
    return text;
  }

 private:
  /// The driver's threads run until the process ends.
  struct StaysLoaded {
    void operator()(auto* /*library*/) const {}
  };
  std::unique_ptr<void, StaysLoaded> library_;
};

/// Prints the driver's version, and then a line for each GPU.
int print_survey(Depth depth) {
  const Driver driver;
  int version = 0, count = 0;
  driver.call<PFN_cuDriverGetVersion_v2020>("cuDriverGetVersion", &version);
  fmt::print("{}\n", version);
  driver.call<PFN_cuInit_v2000>("cuInit", 0U);
  driver.call<PFN_cuDeviceGetCount_v2000>("cuDeviceGetCount", &count);
  if (count == 0) throw std::runtime_error{"NVIDIA's driver finds no GPU"};
  for (int index = 0; index < count; ++index) {
    CUdevice device = 0;
    driver.call<PFN_cuDeviceGet_v2000>("cuDeviceGet", &device, index);
    if (depth == Depth::make_context && index == 0) {
      CUcontext context = nullptr;
      driver.call<PFN_cuDevicePrimaryCtxRetain_v7000>("cuDevicePrimaryCtxRetain", &context, device);
      driver.call<PFN_cuDevicePrimaryCtxRelease_v11000>("cuDevicePrimaryCtxRelease_v2", device);
    }
    std::array<char, 256> name{};
    driver.call<PFN_cuDeviceGetName_v2000>("cuDeviceGetName", name.data(), 255, device);
    // The older call names the whole card, even for a MIG instance.
    const std::string uuid = driver.uuid(device, "cuDeviceGetUuid_v2");
    const bool whole = uuid == driver.uuid(device, "cuDeviceGetUuid");
    const auto get = [&](int which) { return driver.attribute(device, which); };
    fmt::print("{}-{} {} {} {} {} {} {} {:d} {} {}\n", whole ? "GPU" : "MIG", uuid,
               10 * get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                   get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
               get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
               get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
               get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
               get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
               get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
               get(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED,
               get(kMpsEnabledAttribute), name.data());
  }
  return 0;
}

}  // namespace

Survey survey_gpus(Depth depth, const Environment& environment) {
  const Captured answer = capture(
      [&] {
        set_variables(environment);
        return print_survey(depth);
      },
      std::chrono::seconds{30});
  Survey survey;
  std::istringstream lines{answer.out};
  lines >> survey.driver_version;
  if (!answer.ending.succeeded()) {
    survey.obstacle = answer.ending.status > 0
                          ? last_line(answer.err)
                          : "asking NVIDIA's driver ended badly: " + answer.complaint();
    return survey;
  }
  Gpu gpu;
  Multiprocessor& sm = gpu.multiprocessor;
  while (lines >> gpu.uuid >> sm.architecture >> sm.threads >> sm.shared_bytes >>
             sm.most_shared_bytes_of_block >> sm.reserved_shared_bytes_of_block >> sm.registers >>
             gpu.prohibited >> gpu.under_mps >> std::ws &&
         std::getline(lines, gpu.name)) {
    survey.gpus.push_back(gpu);
  }
  return survey;
}

}  // namespace funnel::cli
