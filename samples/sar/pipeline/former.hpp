// Forms both frames of an image, inserts the letters and cuts out the regions of interest.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "pipeline/laps.hpp"
#include "pipeline/slot.hpp"

namespace funnel::sar {

class Former {
 public:
  virtual ~Former() = default;

  /// Every thread of a team calls it, and the work is complete when the team ends. The regions stay
  /// where they were made. With `laps`, each step is waited for and timed.
  virtual void form(Slot& slot, Laps* laps) = 0;

  /// Throws what `form` could not, inside its team.
  virtual void check() const {}

  /// The later frame of the image that was formed last.
  [[nodiscard]] virtual std::vector<double> picture() = 0;
};

[[nodiscard]] std::unique_ptr<Former> make_cpu_former(const Scene& scene);
[[nodiscard]] std::unique_ptr<Former> make_gpu_former(const Scene& scene, std::span<Slot> slots);

/// What the steps pass to each other.
class Intermediates {
 public:
  explicit Intermediates(const Scene& scene) : scene_{scene} {
    const Shape& shape = scene.shape();
    steps::Signals::each([&]<typename Step>(Step) {
      auto& signal = signals_[Step::kBuffer];
      signal.resize(std::max<std::size_t>(signal.size(), kFrames * Step::extent(shape).count()));
    });
    frames_.resize(kFrames * shape.rows * shape.columns);
    column_gains_.resize(shape.tiles() * kTileSide);
    tile_gains_.resize(shape.tiles());
  }

  /// `constant` and `changing` give the address at which the steps find an array.
  Workspace workspace(Slot& slot, const auto& constant, const auto& changing) {
    const Filters& filters = scene_.filters;
    return {.shape = scene_.shape(),
            .layout = filters.layout,
            .threshold = scene_.font.threshold,
            .deramp = constant(filters.deramp),
            .reramp = constant(filters.reramp),
            .matched = constant(filters.matched),
            .first_taps = constant(filters.first_taps),
            .weights = constant(filters.weights),
            .masks = constant(scene_.font.masks),
            .raw = changing(slot.raw),
            .letters = changing(slot.letters),
            .signals = {changing(signals_[0]), changing(signals_[1])},
            .frames = changing(frames_),
            .column_gains = changing(column_gains_),
            .tile_gains = changing(tile_gains_),
            .places = changing(slot.places),
            .regions = changing(slot.regions)};
  }

  [[nodiscard]] Complex* signal(unsigned buffer) { return signals_[buffer].data(); }
  [[nodiscard]] std::span<double> later_frame() {
    return std::span{frames_}.last(frames_.size() / kFrames);
  }

 private:
  const Scene& scene_;
  std::vector<Complex> signals_[2];
  std::vector<double> frames_;
  std::vector<double> column_gains_;
  std::vector<double> tile_gains_;
};

}  // namespace funnel::sar
