#pragma once

#include <algorithm>
#include <funnel/funnel.hpp>
#include <funnel/kernels/correlate.hpp>
#include <vector>

#include "pipeline/steps.hpp"

namespace funnel::sar {

template <typename T>
using Pinned = std::vector<T, PinnedAllocator<T>>;

/// The buffers that carry one image from stage to stage.
struct Slot {
  explicit Slot(const Shape& shape)
      : raw(kFrames * shape.pulses * shape.samples),
        letters(shape.tiles()),
        places(shape.tiles(), kNoRegion),
        regions(shape.tiles() * kTilePixels),
        matches(shape.tiles(), kernels::no_match()) {}

  [[nodiscard]] std::size_t region_count() const {
    return places.size() - static_cast<std::size_t>(std::ranges::count(places, kNoRegion));
  }

  Pinned<Complex> raw;
  Pinned<Letter> letters;
  Pinned<unsigned> places;
  Pinned<double> regions;
  Pinned<Match> matches;
};

}  // namespace funnel::sar
