// The label by which a profiler's record of device work finds its way back to a construct.
#pragma once

#include <cstdint>

namespace funnel {

enum class PragmaId : std::uint32_t { none };
enum class CallId : std::uint32_t { none };
enum class GraphLaunchId : std::uint32_t { none };

/// What a driver call is made for. It comes back with each activity of that call.
struct Tag {
  PragmaId pragma{};
  CallId call{};
  GraphLaunchId graph{};
  /// How many activities the call has.
  std::uint16_t activities = 1;
  /// Whether its kernels and bytes have been counted already.
  bool is_counted = false;

  [[nodiscard]] bool is_empty() const {
    return pragma == PragmaId::none && graph == GraphLaunchId::none;
  }
};

}  // namespace funnel
