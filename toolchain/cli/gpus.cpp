#include "gpus.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <bit>
#include <boost/uuid/uuid_io.hpp>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "text.hpp"

namespace funnel::cli {

// The child that asks the driver answers in JSON.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Multiprocessor, architecture, threads, shared_bytes,
                                   most_shared_bytes_of_block, reserved_shared_bytes_of_block,
                                   registers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, name, uuid, multiprocessor, prohibited, under_mps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, driver_version, gpus, obstacle)

namespace {

/// Toolkits before CUDA 12.3 have no name for it, and their drivers refuse it.
constexpr int kMpsEnabledAttribute = 133;

template <typename Function>
Function driver_function(const char* symbol) {
  // It is never closed, since the driver's threads run until the process ends.
  static auto* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    throw std::runtime_error{"NVIDIA's driver, libcuda.so.1, is not installed"};
  if (auto* const function = dlsym(library, symbol)) return reinterpret_cast<Function>(function);
  throw std::runtime_error{
      fmt::format("NVIDIA's driver lacks {}, so it is older than CUDA 12", symbol)};
}

template <typename Function>
void call_driver(const char* symbol, auto... arguments) {
  const CUresult result = driver_function<Function>(symbol)(arguments...);
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  driver_function<PFN_cuGetErrorString_v6000>("cuGetErrorString")(result, &text);
  throw std::runtime_error{
      fmt::format("NVIDIA's driver says: {}", text != nullptr ? text : "unknown error")};
}

Gpu describe_gpu(CUdevice device) {
  std::array<char, 256> name{};
  call_driver<PFN_cuDeviceGetName_v2000>("cuDeviceGetName", name.data(), 255, device);
  const auto uuid = [&](const char* symbol) {
    CUuuid id{};
    call_driver<CUresult (*)(CUuuid*, CUdevice)>(symbol, &id, device);
    return to_string(std::bit_cast<boost::uuids::uuid>(id));
  };
  // An attribute that the driver does not know is 0.
  const auto get = [&](int attribute) {
    int value = 0;
    const auto ask = driver_function<CUresult (*)(int*, int, CUdevice)>("cuDeviceGetAttribute");
    return ask(&value, attribute, device) == CUDA_SUCCESS ? value : 0;
  };
  // The older call names the whole card, even for a MIG instance.
  const std::string own = uuid("cuDeviceGetUuid_v2"), card = uuid("cuDeviceGetUuid");
  return {name.data(),
          (own == card ? "GPU-" : "MIG-") + own,
          {static_cast<unsigned>(10 * get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                                 get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
           get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
           get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
           get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
           get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
           get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR)},
          get(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED,
          get(kMpsEnabledAttribute) != 0};
}

Survey ask_driver(Depth depth) {
  int version = 0, count = 0;
  try {
    call_driver<PFN_cuDriverGetVersion_v2020>("cuDriverGetVersion", &version);
    call_driver<PFN_cuInit_v2000>("cuInit", 0U);
    call_driver<PFN_cuDeviceGetCount_v2000>("cuDeviceGetCount", &count);
    std::vector<Gpu> gpus;
    for (int index = 0; index < count; ++index) {
      CUdevice device = 0;
      call_driver<PFN_cuDeviceGet_v2000>("cuDeviceGet", &device, index);
      if (depth == Depth::make_context && index == 0) {
        CUcontext context = nullptr;
        call_driver<PFN_cuDevicePrimaryCtxRetain_v7000>("cuDevicePrimaryCtxRetain", &context,
                                                        device);
        call_driver<PFN_cuDevicePrimaryCtxRelease_v11000>("cuDevicePrimaryCtxRelease_v2", device);
      }
      gpus.push_back(describe_gpu(device));
    }
    return {version, gpus, gpus.empty() ? "NVIDIA's driver finds no GPU" : ""};
  } catch (const std::runtime_error& error) {
    return {version, {}, error.what()};
  }
}

}  // namespace

Survey survey_gpus(Depth depth, const Environment& environment) {
  const auto print_survey = [&] {
    set_variables(environment);
    fmt::print("\n{}", nlohmann::json(ask_driver(depth)).dump());
    return 0;
  };
  const Captured answer = capture(print_survey, std::chrono::seconds{30});
  if (answer.ending.succeeded()) return nlohmann::json::parse(last_line(answer.out));
  return {0, {}, "asking NVIDIA's driver ended badly: " + answer.complaint()};
}

}  // namespace funnel::cli
