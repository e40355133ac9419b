#include "pipeline/device_fft.hpp"

#include <omp.h>

#include <funnel/funnel.hpp>
#include <stdexcept>
#include <string>

#include "cuda/cuda.hpp"
#include "pipeline/settings.hpp"

#ifdef HAS_CUFFT
#include <cufft.h>
#endif

namespace funnel::sar {

#ifdef HAS_CUFFT
namespace {

void check_cufft(cufftResult result, const char* call) {
  if (result == CUFFT_SUCCESS) return;
  const std::string cause = result == CUFFT_ALLOC_FAILED
                                ? "the GPU's memory is full; choose a smaller --scale"
                                : "error " + std::to_string(result) + "; try --formation cpu";
  throw std::runtime_error{std::string{call} + " failed: " + cause};
}

class Cufft {
 public:
  Cufft(Extent extent, Transform transform)
      : direction_{transform == Transform::inverse ? CUFFT_INVERSE : CUFFT_FORWARD} {
    bench::cuda::check(cudaSetDevice(omp_get_default_device()), "cudaSetDevice");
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

  ~Cufft() {
    cufftDestroy(plan_);
    omp_interop_t object = object_;
#pragma omp interop destroy(object)
  }

  void run(Complex* lines, [[maybe_unused]] const Workspace* chain) {
    auto* const there =
        static_cast<cufftDoubleComplex*>(omp_get_mapped_ptr(lines, omp_get_default_device()));
    omp_interop_t object = object_;
#pragma omp interop use(object) nowait depend(inout : chain[0])
    check_cufft(cufftExecZ2Z(plan_, there, there, direction_), "cufftExecZ2Z");
    // Stock LLVM does not order a task after the stream, so the thread must wait for it.
    if (mode() == Mode::off)
      bench::cuda::check(cudaStreamSynchronize(stream()), "cudaStreamSynchronize");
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

}  // namespace

bool uses_cufft() { return has_gpu(); }
#else
bool uses_cufft() { return false; }
#endif

DeviceFft make_device_fft(Extent extent, Transform transform) {
#ifdef HAS_CUFFT
  if (uses_cufft()) return std::bind_front(&Cufft::run, std::make_shared<Cufft>(extent, transform));
#endif
  return [=](Complex* lines, [[maybe_unused]] const Workspace* chain) {
    const std::size_t count = extent.count();
#pragma omp target update from(lines[ : count]) depend(inout : chain[0])
    transform_lines({lines, count}, extent.length, transform);
#pragma omp target update to(lines[ : count]) depend(inout : chain[0])
  };
}

}  // namespace funnel::sar
