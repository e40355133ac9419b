#include "pipeline/device_fft.hpp"

#include <omp.h>

#include <funnel/funnel.hpp>
#include <stdexcept>
#include <string>

#include "pipeline/settings.hpp"

#ifdef HAS_CUFFT
#include <cufft.h>
#endif

namespace funnel::sar {
namespace {

class RoundTrip final : public DeviceFft {
 public:
  RoundTrip(Extent extent, Transform transform)
      : count_{extent.count()}, length_{extent.length}, transform_{transform} {}

  void run(Complex* lines, [[maybe_unused]] const Workspace* chain) override {
#pragma omp target update from(lines[ : count_]) depend(inout : chain[0])
    transform_lines({lines, count_}, length_, transform_);
#pragma omp target update to(lines[ : count_]) depend(inout : chain[0])
  }

 private:
  std::size_t count_;
  unsigned length_;
  Transform transform_;
};

#ifdef HAS_CUFFT
void check_cufft(cufftResult result, const char* call) {
  if (result == CUFFT_SUCCESS) return;
  const std::string cause = result == CUFFT_ALLOC_FAILED
                                ? "the GPU's memory is full; choose a smaller --scale"
                                : "error " + std::to_string(result) + "; try --formation cpu";
  throw std::runtime_error{std::string{call} + " failed: " + cause};
}

void check_cuda(cudaError_t error, const char* call) {
  if (error == cudaSuccess) return;
  throw std::runtime_error{std::string{call} + " failed: " + cudaGetErrorString(error)};
}

class Cufft final : public DeviceFft {
 public:
  Cufft(Extent extent, Transform transform)
      : direction_{transform == Transform::inverse ? CUFFT_INVERSE : CUFFT_FORWARD} {
    check_cuda(cudaSetDevice(omp_get_default_device()), "cudaSetDevice");
    check_cufft(cufftPlan1d(&plan_, static_cast<int>(extent.length), CUFFT_Z2Z,
                            static_cast<int>(extent.lines)),
                "cufftPlan1d");
    omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
    object_ = object;
    check_cufft(cufftSetStream(plan_, stream()), "cufftSetStream");
  }

  Cufft(const Cufft&) = delete;
  Cufft& operator=(const Cufft&) = delete;

  ~Cufft() override {
    cufftDestroy(plan_);
    omp_interop_t object = object_;
#pragma omp interop destroy(object)
  }

  void run(Complex* lines, [[maybe_unused]] const Workspace* chain) override {
    auto* const there =
        static_cast<cufftDoubleComplex*>(omp_get_mapped_ptr(lines, omp_get_default_device()));
    omp_interop_t object = object_;
#pragma omp interop use(object) nowait depend(inout : chain[0])
    check_cufft(cufftExecZ2Z(plan_, there, there, direction_), "cufftExecZ2Z");
    // Stock LLVM does not order a task after the stream, so the thread must wait for it.
    if (mode() == Mode::off) check_cuda(cudaStreamSynchronize(stream()), "cudaStreamSynchronize");
#pragma omp interop use(object) nowait depend(inout : chain[0])
  }

 private:
  [[nodiscard]] cudaStream_t stream() const {
    return static_cast<cudaStream_t>(omp_get_interop_ptr(object_, omp_ipr_targetsync, nullptr));
  }

  int direction_;
  cufftHandle plan_ = 0;
  omp_interop_t object_ = omp_interop_none;
};
#endif

}  // namespace

bool uses_cufft() {
#ifdef HAS_CUFFT
  return has_gpu();
#else
  return false;
#endif
}

std::unique_ptr<DeviceFft> make_device_fft(Extent extent, Transform transform) {
#ifdef HAS_CUFFT
  if (uses_cufft()) return std::make_unique<Cufft>(extent, transform);
#endif
  return std::make_unique<RoundTrip>(extent, transform);
}

}  // namespace funnel::sar
