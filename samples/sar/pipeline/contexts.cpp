// The baseline that funneling replaces: the same kernels, from a CUDA context for each thread.
#include "cuda/contexts.hpp"

#include <exception>
#include <stdexcept>
#include <utility>

#include "cuda/cuda.hpp"
#include "pipeline/detector.hpp"
#include "plans.hpp"

namespace funnel::sar {
namespace {

namespace cuda = bench::cuda;

constexpr kernels::Search kOneRegion{kRegionSize, 1, kTemplateSize, kTemplates};

/// What a context needs, since it shares neither memory nor kernels with the others.
class Searcher {
 public:
  explicit Searcher(const Scene& scene)
      : regions_{scene.shape().tiles() * kTilePixels}, matches_{scene.shape().tiles()} {
    templates_.upload(scene.font.templates);
  }

  void queue(Slot& slot, std::size_t first, std::size_t count) const {
    copy(regions_.data(), slot.regions.data() + first * kTilePixels, count * kTilePixels);
    for (std::size_t i = 0; i < count; ++i) {
      clear_(stream_[0], clearing_.grid, matches_.data() + i, 1);
      score_(stream_[0], scoring_.grid, regions_.data() + i * kTilePixels, templates_.data(),
             kOneRegion, scoring_.grid.blocks.x, matches_.data() + i);
    }
    copy(slot.matches.data() + first, matches_.data(), count);
  }

  void wait() const { stream_.wait(); }

 private:
  template <typename T>
  void copy(T* to, const T* from, std::size_t count) const {
    if (count == 0) return;
    cuda::check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream_[0]),
                "cudaMemcpyAsync");
  }

  cuda::Streams stream_{1};
  kernels::ClearPlan clearing_ = kernels::plan_clear(1);
  kernels::ScorePlan scoring_ = kernels::plan_scores(kOneRegion);
  decltype(cuda::Function{*clearing_.kernel}) clear_{*clearing_.kernel};
  decltype(cuda::Function{*scoring_.kernel}) score_{*scoring_.kernel};
  cuda::Array<double> templates_{kTemplates * kTemplatePixels};
  cuda::Array<double> regions_;
  cuda::Array<Match> matches_;
};

class ContextDetector final : public Detector {
 public:
  ContextDetector(const Scene& scene, int threads)
      : threads_{threads}, contexts_{static_cast<std::size_t>(threads)} {
    while (std::cmp_less(searchers_.size(), threads)) {
      const auto current = contexts_.enter(searchers_.size());
      searchers_.push_back(std::make_unique<Searcher>(scene));
    }
  }

  ContextDetector(const ContextDetector&) = delete;
  ContextDetector& operator=(const ContextDetector&) = delete;

  ~ContextDetector() override {
    while (!searchers_.empty()) {
      const auto current = contexts_.enter(searchers_.size() - 1);
      searchers_.pop_back();
    }
  }

  void search(Slot& slot, std::size_t count, const std::function<void()>& meanwhile) override {
    const auto share_start = [&](std::size_t index) { return count * index / searchers_.size(); };
#pragma omp parallel num_threads(threads_)
    {
      in_each_context([&](std::size_t index) {
        const std::size_t first = share_start(index);
        searchers_[index]->queue(slot, first, share_start(index + 1) - first);
      });
      meanwhile();
      in_each_context([&](std::size_t index) { searchers_[index]->wait(); });
    }
    if (error_) std::rethrow_exception(error_);
  }

 private:
  /// Every thread of a team calls it.
  void in_each_context(const auto& work) {
#pragma omp for nowait schedule(static)
    for (std::size_t index = 0; index < searchers_.size(); ++index) {
      try {
        const auto current = contexts_.enter(index);
        work(index);
      } catch (...) {
#pragma omp critical
        error_ = std::current_exception();
      }
    }
  }

  int threads_;
  cuda::Contexts contexts_;
  std::vector<std::unique_ptr<Searcher>> searchers_;
  std::exception_ptr error_;
};

}  // namespace

std::unique_ptr<Detector> make_context_detector(const Scene& scene, int threads) {
  if (!has_gpu()) {
    throw std::runtime_error{"a context for each thread needs an NVIDIA GPU; use --detection gpu"};
  }
  return std::make_unique<ContextDetector>(scene, threads);
}

}  // namespace funnel::sar
