// One thread queues the whole of an image's formation, and does not wait for it. The tasks form a
// chain, through a dependence on the image's workspace.
#include <omp.h>

#include <exception>

#include "pipeline/device_fft.hpp"
#include "pipeline/former.hpp"
#include "pipeline/mappings.hpp"

namespace funnel::sar {
namespace {

template <typename Step>
void fill_on_gpu(const Workspace* work) {
  const Extent extent = Step::extent(work->shape);
  const unsigned count = extent.count(), length = extent.length;
#pragma omp target teams distribute parallel for nowait depend(inout : work[0])
  for (unsigned i = 0; i < count; ++i) {
    const Pair value = Step::value(*work, i / length, i % length);
    Complex* const signal = work->signals[Step::kBuffer];
    signal[i] = value.before;
    signal[count + i] = value.after;
  }
}

template <typename Step>
void apply_on_gpu(const Workspace* work) {
  const Extent extent = Step::extent(work->shape);
  const unsigned count = extent.count(), length = extent.length;
#pragma omp target teams distribute parallel for nowait depend(inout : work[0])
  for (unsigned i = 0; i < count; ++i) Step::apply(*work, i / length, i % length);
}

class GpuFormer final : public Former {
 public:
  GpuFormer(const Scene& scene, std::span<Slot> slots) : slots_{slots}, intermediates_{scene} {
    for (Slot& slot : slots) {
      workspaces_.push_back(intermediates_.workspace(
          slot, [&](const auto& array) { return mappings_.copy(std::span{array}); },
          [&](auto& array) { return mappings_.allocate(std::span{array}); }));
    }
    mappings_.copy(std::span{workspaces_});
    steps::Signals::each([&]<typename Step>(Step) {
      if (Step::kTransform == Transform::none) return;
      const Extent extent = Step::extent(scene.shape());
      ffts_[Step::kNumber] =
          make_device_fft({kFrames * extent.lines, extent.length}, Step::kTransform);
    });
  }

  void form(Slot& slot, Laps* laps) override {
    if (omp_get_thread_num() != 0) return;
    try {
      queue(slot, laps);
    } catch (...) {
      error_ = std::current_exception();
    }
  }

  void check() const override {
    if (error_) std::rethrow_exception(error_);
  }

  std::vector<double> picture() override {
    const auto frame = intermediates_.later_frame();
    [[maybe_unused]] double* const pixels = frame.data();
#pragma omp target update from(pixels[ : frame.size()])
    return {frame.begin(), frame.end()};
  }

 private:
  void queue(Slot& slot, Laps* laps) {
    const auto mark = [laps](const char* name, const char* suffix = "") {
      if (laps == nullptr) return;
#pragma omp taskwait
      laps->mark(std::string{name} + suffix);
    };
    const Workspace* const work = workspaces_.data() + (&slot - slots_.data());
    [[maybe_unused]] const Complex* const raw = slot.raw.data();
    [[maybe_unused]] const Letter* const letters = slot.letters.data();
    [[maybe_unused]] unsigned* const places = slot.places.data();
    [[maybe_unused]] const std::size_t samples = slot.raw.size(), tiles = slot.places.size();

#pragma omp target update to(raw[ : samples], letters[ : tiles]) nowait depend(inout : work[0])
    mark("upload raw data");
    steps::Signals::each([&]<typename Step>(Step) {
      fill_on_gpu<Step>(work);
      mark(Step::kName);
      if (Step::kTransform == Transform::none) return;
      ffts_[Step::kNumber](intermediates_.signal(Step::kBuffer), work);
      mark(Step::kName, ": FFT");
    });
    steps::Pixels::each([&]<typename Step>(Step) {
      apply_on_gpu<Step>(work);
      mark(Step::kName);
    });
#pragma omp target update from(places[ : tiles]) nowait depend(inout : work[0])
    mark("download selection");
  }

  std::span<Slot> slots_;
  Intermediates intermediates_;
  /// For each slot, with device addresses.
  std::vector<Workspace> workspaces_;
  Mappings mappings_;
  DeviceFft ffts_[steps::kSignals];
  std::exception_ptr error_;
};

}  // namespace

std::unique_ptr<Former> make_gpu_former(const Scene& scene, std::span<Slot> slots) {
  return std::make_unique<GpuFormer>(scene, slots);
}

}  // namespace funnel::sar
