#pragma once

#include <array>
#include <string_view>

namespace funnel::experiments {

struct Experiment {
  std::string_view name;
  std::string_view summary;
};

inline constexpr std::array<Experiment, 6> kExperiments{{
    {"streams", "many small kernels, with and without streams"},
    {"contexts", "1 to 8 threads under context switching and funneling"},
    {"funneling", "128 kernels from 8 threads, as a share of one grid"},
    {"copies", "chunked copy and compute, in each order of issue"},
    {"sharing", "two kernels on the same SMs, as they grow"},
    {"priority", "an urgent kernel behind a flood"},
}};

}  // namespace funnel::experiments
