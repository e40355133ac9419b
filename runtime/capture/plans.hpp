// Plans: how a thread launches on mapped data, or updates it, without libomptarget.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "capture/chain.hpp"
#include "capture/geometry.hpp"
#include "capture/port.hpp"
#include "capture/recording.hpp"
#include "capture/scratch.hpp"
#include "capture/translations.hpp"

namespace funnel::capture {

class Plans {
 public:
  Plans(Port& port, Translations& translations) : port_{&port}, translations_{&translations} {}

  /// Queues the launch if a plan covers it.
  [[nodiscard]] bool launch(const KernelCall& call, Chain& chain);

  /// Makes a plan from what libomptarget did, if one can give exactly that. Needs the capture lock.
  void learn(const KernelCall& call, const driver::Launch& observed);

  /// Records the copies of a `target update` if all its data is mapped and needs no more than that.
  /// Needs the capture lock.
  [[nodiscard]] bool update(const abi::MapList& maps, Recording& recording, Chain& chain);

 private:
  struct Plan {
    CUfunction function = nullptr;
    KernelRecord* record = nullptr;
    std::vector<std::uint64_t> types;
    /// Given up for good if it ever disagrees with libomptarget. Then only `seen` serves.
    std::optional<GeometryRule> rule;
    std::map<GeometryRequest, driver::Geometry> seen;
    std::size_t reduction_bytes = 0;
    std::unique_ptr<ReductionScratch> scratch;
  };

  /// Fills in the parameters after the first. Returns false if a translation is missing.
  [[nodiscard]] bool translate(const abi::MapList& maps, driver::Parameters& parameters,
                               schedule::Points& predecessors) const;
  [[nodiscard]] bool learn_ranges(const abi::MapList& maps);
  void learn_strays(const abi::MapList& maps, const driver::Parameters& observed);

  Port* port_;
  Translations* translations_;
  std::map<abi::RegionId, Plan> plans_;
};

}  // namespace funnel::capture
