#include "process/open_devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "llvm/offloading.hpp"
#include "process/driver_choice.hpp"
#include "process/process.hpp"
#include "support/error.hpp"

namespace funnel::process {
namespace {

using Failure = capture::Openings::Failure;

std::string describe(const Failure& failure) {
  if (!failure.gpu) return failure.cause;
  return fmt::format("GPU {} cannot be used: {}", *failure.gpu, failure.cause);
}

/// 90 for sm_90.
std::optional<unsigned> architecture_of_gpu(const driver::Table& driver, CUdevice gpu) {
  int major = 0;
  int minor = 0;
  if (driver.device_get_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu) !=
          CUDA_SUCCESS ||
      driver.device_get_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu) !=
          CUDA_SUCCESS) {
    return std::nullopt;
  }
  return static_cast<unsigned>((10 * major) + minor);
}

std::vector<unsigned> architectures_of(const llvm::DeviceCode& code) {
  std::vector<unsigned> all;
  for (const llvm::Image image : code.images) {
    if (llvm::kind_of(image) == llvm::ImageKind::cubin) all.push_back(llvm::architecture_of(image));
  }
  return all;
}

/// Why no GPU is open, with the remedy.
std::string cause_of_no_device(const capture::Platform& platform, const llvm::DeviceCode& code) {
  std::vector<std::string> causes;
  for (const Failure& failure : platform.openings.failures()) causes.push_back(describe(failure));
  if (!causes.empty())
    causes.back() += "; see what nvidia-smi says, or choose another GPU with CUDA_VISIBLE_DEVICES";

  const std::vector<unsigned> built_for = architectures_of(code);
  int gpus = 0;
  if (!built_for.empty()) platform.driver().device_get_count(&gpus);
  for (CUdevice gpu = 0; gpu < gpus; ++gpu) {
    const auto own = architecture_of_gpu(platform.driver(), gpu);
    // A cubin also runs on the later GPUs of its generation.
    const auto runs = [&](unsigned cubin) { return cubin / 10 == *own / 10 && cubin <= *own; };
    if (!own || std::ranges::any_of(built_for, runs)) continue;
    causes.push_back(fmt::format(
        "GPU {0} is sm_{1}, and the code is for sm_{2}; rebuild with --offload-arch=sm_{1}", gpu,
        *own, fmt::join(built_for, ", sm_")));
  }
  if (causes.empty())
    return "libomptarget has refused the program's device code; run 'funnel doctor' on the program";
  return fmt::format("{}", fmt::join(causes, "; "));
}

void leave_out_half_open_devices(capture::Platform& platform, std::span<const Failure> failures) {
  const auto has_too_many = [&] { return std::ssize(platform.targets()) > llvm::device_count(); };
  for (const Failure& failure : failures) {
    if (failure.gpu && failure.is_half_open && has_too_many()) platform.leave_out(*failure.gpu);
  }
  if (has_too_many()) {
    throw Error{
        "libomptarget has given up on a GPU, and Funnel cannot tell which; name the working ones "
        "in CUDA_VISIBLE_DEVICES"};
  }
}

}  // namespace

void check_open_devices(capture::Platform& platform, const llvm::DeviceCode& code,
                        std::size_t earlier_failures) {
  const auto failures = std::span{platform.openings.failures()}.subspan(earlier_failures);
  leave_out_half_open_devices(platform, failures);
  if (llvm::is_offloading_disabled()) return;
  if (llvm::device_count() > 0) {
    for (const Failure& failure : failures) {
      warn(fmt::format("{}; the program goes on with the other GPUs, which are numbered from 0",
                       describe(failure)));
    }
    return;
  }
  const std::string cause = cause_of_no_device(platform, code);
  if (const auto demand = demand_for_device(settings())) {
    throw Error{fmt::format("{}, but no device is open: {}", *demand, cause)};
  }
  warn(fmt::format("no device is open, so target regions run on the host: {}", cause));
}

}  // namespace funnel::process
