#include "pipeline/detector.hpp"

#include <funnel/correlate.hpp>

#include "pipeline/mappings.hpp"

namespace funnel::sar {
namespace {

class TeamDetector final : public Detector {
 public:
  TeamDetector(const Font& font, Detection detection, int threads)
      : templates_{font.templates.data()}, detection_{detection}, threads_{threads} {
    if (detection != Detection::cpu) mappings_.copy(std::span{font.templates});
  }

  void search(Slot& slot, std::size_t count, const std::function<void()>& meanwhile) override {
    const double* const regions = slot.regions.data();
    Match* const best = slot.matches.data();
    // Inside a parallel construct, `declare variant` makes funnel::correlate a task on the GPU.
#pragma omp parallel num_threads(threads_)
    {
      // NOLINTNEXTLINE(bugprone-branch-clone): the check does not look into pragmas
      if (detection_ == Detection::gpu) {
#pragma omp for nowait
        for (std::size_t i = 0; i < count; ++i) {
          funnel::correlate(regions + i * kTilePixels, kRegionSize, templates_, kTemplateSize,
                            kTemplates, best + i);
        }
      } else if (detection_ == Detection::batched) {
#pragma omp masked
        funnel::correlate(regions, kRegionSize, count, templates_, kTemplateSize, kTemplates, best);
      } else {
#pragma omp for nowait schedule(dynamic)
        for (std::size_t i = 0; i < count; ++i) {
          cpu::correlate(regions + i * kTilePixels, kRegionSize, templates_, kTemplateSize,
                         kTemplates, best + i);
        }
      }
      meanwhile();
    }
  }

 private:
  const double* templates_;
  Detection detection_;
  int threads_;
  Mappings mappings_;
};

}  // namespace

std::unique_ptr<Detector> make_detector(const Scene& scene, Detection detection, int threads) {
  if (detection == Detection::contexts) return make_context_detector(scene, threads);
  return std::make_unique<TeamDetector>(scene.font, detection, threads);
}

}  // namespace funnel::sar
