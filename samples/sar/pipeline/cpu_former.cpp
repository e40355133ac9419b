#include <omp.h>

#include "pipeline/former.hpp"

namespace funnel::sar {
namespace {

/// A thread takes a few lines of both frames, and keeps them in its cache from their values to the
/// end of their transforms.
template <typename Step>
void transform_on_cpu(const Workspace work) {
  constexpr unsigned kLines = 4;
  const Extent extent = Step::extent(work.shape);
#pragma omp for schedule(dynamic, 2)
  for (unsigned first = 0; first < extent.lines; first += kLines) {
    const unsigned lines = std::min(kLines, extent.lines - first);
    Complex* const before = work.signals[Step::kBuffer] + first * extent.length;
    Complex* const after = before + extent.count();
    for (unsigned index = 0; index < extent.length; ++index) {
      for (unsigned line = 0; line < lines; ++line) {
        const Pair value = Step::value(work, first + line, index);
        before[line * extent.length + index] = value.before;
        after[line * extent.length + index] = value.after;
      }
    }
    for (Complex* const frame : {before, after}) {
      transform_lines({frame, lines * extent.length}, extent.length, Step::kTransform);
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
  explicit CpuFormer(const Scene& scene) : intermediates_{scene} {}

  void form(Slot& slot, Laps* laps) override {
    const auto address = [](auto& array) { return array.data(); };
    const Workspace work = intermediates_.workspace(slot, address, address);
    const auto mark = [&](const char* name) {
      if (laps != nullptr && omp_get_thread_num() == 0) laps->mark(name);
    };
    steps::Signals::each([&]<typename Step>(Step) {
      transform_on_cpu<Step>(work);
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
};

}  // namespace

std::unique_ptr<Former> make_cpu_former(const Scene& scene) {
  return std::make_unique<CpuFormer>(scene);
}

}  // namespace funnel::sar
