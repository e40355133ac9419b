// NVIDIA's Multi-Process Service, with a private daemon that lives as long as its programs.
#pragma once

#include "child.hpp"

namespace funnel::cli {

/// Keeps an MPS daemon up until this process ends, whatever it has become by then, and returns the
/// variables that lead to it. If MPS cannot be had, it says why and returns none.
[[nodiscard]] Environment join_mps();

}  // namespace funnel::cli
