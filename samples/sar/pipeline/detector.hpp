// Finds the best template for each region of interest.
#pragma once

#include <functional>
#include <memory>

#include "pipeline/settings.hpp"
#include "pipeline/slot.hpp"

namespace funnel::sar {

inline constexpr Size2 kRegionSize{kTileSide, kTileSide};
inline constexpr Size2 kTemplateSize{kTemplateSide, kTemplateSide};

class Detector {
 public:
  virtual ~Detector() = default;

  /// Opens a team, which takes the first `count` regions. Each thread then calls `meanwhile`,
  /// while the GPU works. Both are complete on return.
  virtual void search(Slot& slot, std::size_t count, const std::function<void()>& meanwhile) = 0;
};

/// For `gpu` and `batched`, the regions and the matches are those on the device.
[[nodiscard]] std::unique_ptr<Detector> make_detector(const Scene& scene, Detection detection,
                                                      int threads);
[[nodiscard]] std::unique_ptr<Detector> make_context_detector(const Scene& scene, int threads);

}  // namespace funnel::sar
