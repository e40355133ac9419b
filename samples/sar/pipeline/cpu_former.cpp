#include <omp.h>

#include "pipeline/former.hpp"

namespace funnel::sar {
namespace {

/// A thread takes a few lines of both frames, and keeps them in its cache from their values to the
/// end of their transforms.
template <typename Step>
void transform_on_cpu(const Workspace work, Fft& fft) {
  constexpr unsigned kLines = Fft::kWidth / kFrames;
  const Extent extent = Step::extent(work.shape);
#pragma omp for schedule(dynamic, 2)
  for (unsigned first = 0; first < extent.lines; first += kLines) {
    const unsigned lines = std::min(kLines, extent.lines - first);
    const auto input = fft.input();
    for (unsigned index = 0; index < extent.length; ++index) {
      for (unsigned line = 0; line < lines; ++line) {
        const Pair value = Step::value(work, first + line, index);
        input[index].set(line, value.before);
        input[index].set(kLines + line, value.after);
      }
    }
    const auto output = fft.run();
    Complex* const before = work.signals[Step::kBuffer] + first * extent.length;
    Complex* const after = before + extent.count();
    for (unsigned index = 0; index < extent.length; ++index) {
      for (unsigned line = 0; line < lines; ++line) {
        before[line * extent.length + index] = output[index].get(line);
        after[line * extent.length + index] = output[index].get(kLines + line);
      }
    }
  }
}

template <typename Step>
void apply_on_cpu(const Workspace work) {
  const Extent extent = Step::extent(work.shape);
#pragma omp for
  for (unsigned line = 0; line < extent.lines; ++line) {
    for (unsigned index = 0; index < extent.length; ++index) Step::apply(work, line, index);
  }
}

class CpuFormer final : public Former {
 public:
  CpuFormer(const Scene& scene, int threads) : intermediates_{scene} {
    std::vector<Fft> ffts;
    steps::Signals::each([&]<typename Step>(Step) {
      ffts.emplace_back(Step::extent(scene.shape()).length, Step::kTransform);
    });
    ffts_.assign(static_cast<std::size_t>(threads), ffts);
  }

  void form(Slot& slot, Laps* laps) override {
    const auto address = [](auto& array) { return array.data(); };
    const Workspace work = intermediates_.workspace(slot, address, address);
    auto& ffts = ffts_[static_cast<std::size_t>(omp_get_thread_num())];
    const auto mark = [&](const char* name) {
      if (laps != nullptr && omp_get_thread_num() == 0) laps->mark(name);
    };
    steps::Signals::each([&]<typename Step>(Step) {
      transform_on_cpu<Step>(work, ffts[Step::kNumber]);
      mark(Step::kName);
    });
    steps::Pixels::each([&]<typename Step>(Step) {
      apply_on_cpu<Step>(work);
      mark(Step::kName);
    });
  }

  std::vector<double> picture() override {
    const auto frame = intermediates_.later_frame();
    return {frame.begin(), frame.end()};
  }

 private:
  Intermediates intermediates_;
  /// For each thread and each step.
  std::vector<std::vector<Fft>> ffts_;
};

}  // namespace

std::unique_ptr<Former> make_cpu_former(const Scene& scene, int threads) {
  return std::make_unique<CpuFormer>(scene, threads);
}

}  // namespace funnel::sar
