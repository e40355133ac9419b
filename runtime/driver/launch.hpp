// A kernel launch as the driver wants it.
#pragma once

#include <boost/container/small_vector.hpp>

#include <cstdint>

#include "driver/table.hpp"

namespace funnel::driver {

struct Geometry {
  std::uint32_t blocks = 1;
  std::uint32_t threads = 1;
  std::uint32_t shared_bytes = 0;

  bool operator==(const Geometry&) const = default;
};

/// The parameter buffer, in 8-byte slots.
using Parameters = boost::container::small_vector<std::uint64_t, 10>;

struct Launch {
  CUfunction function = nullptr;
  Geometry geometry;
  Parameters parameters;

  bool operator==(const Launch&) const = default;
};

}  // namespace funnel::driver
