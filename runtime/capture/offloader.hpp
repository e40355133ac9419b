// Turns one thread's target constructs into commands on its lanes.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "abi/llvm.hpp"
#include "capture/chain.hpp"
#include "capture/handwritten.hpp"
#include "capture/plans.hpp"
#include "capture/port.hpp"
#include "capture/recording.hpp"

namespace funnel::capture {

enum class DataKind : std::uint8_t { begin, end, update };

/// A data construct, or one end of a `target data` region.
struct DataCall {
  const abi::Ident* site;
  DataKind kind;
  abi::MapList maps;
};

class Offloader {
 public:
  Offloader(Platform& platform, Counters& counters) : platform_{&platform}, counters_{&counters} {}

  /// Whether the construct's device is one of Funnel's, and not the host.
  [[nodiscard]] bool serves(abi::DeviceNumber device) { return route_to(device) != nullptr; }

  /// Null if it is not.
  [[nodiscard]] schedule::Lane* lane_on(abi::DeviceNumber device);
  /// The device must be one of Funnel's.
  [[nodiscard]] Handwritten& handwritten(abi::DeviceNumber device);

  /// Returns false if the region must run on the host instead.
  [[nodiscard]] bool launch(abi::DeviceNumber device, const KernelCall& call, Chain& chain);
  void move_data(abi::DeviceNumber device, const DataCall& call, Chain& chain);

  /// Waits for a construct, and then lets go of the memory that it has freed.
  void complete(Chain& chain) const;
  void relieve() const;

  void for_each_lane(const std::function<void(schedule::Lane&)>& visit) const;

 private:
  struct Route {
    explicit Route(const Port& way)
        : port{way},
          translations{port.target.mappings},
          plans{port, translations},
          handwritten{port, translations} {}

    Port port;
    Translations translations;
    Plans plans;
    Handwritten handwritten;
  };

  [[nodiscard]] Route* route_to(abi::DeviceNumber device);
  [[nodiscard]] Route* open_route(abi::DeviceNumber device);

  template <typename Body>
  void record(Port& port, Recording::Construct construct, Chain& chain, Body body);

  Platform* platform_;
  Counters* counters_;
  std::uint64_t generation_ = 0;
  /// By device number.
  std::vector<std::unique_ptr<Route>> routes_;
  std::map<const Target*, schedule::Lane*> lanes_;
};

[[nodiscard]] inline abi::DeviceNumber resolved(abi::DeviceNumber device) {
  return device == abi::kDefaultDevice ? abi::llvm.default_device() : device;
}

}  // namespace funnel::capture
