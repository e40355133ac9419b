// LLVM's own functions, for the hooks that pass a call on unchanged. Other code calls LLVM through
// tasking.hpp and offloading.hpp, which tests can fake.
#pragma once

#include <optional>
#include <string>

#include "llvm/v19/symbols.hpp"

namespace funnel::llvm {

/// It is filled before any hook does its work.
extern constinit Functions stock;

/// Fills `stock`. Returns why Funnel cannot work with the libraries that it found, if it cannot.
[[nodiscard]] std::optional<std::string> bind();

}  // namespace funnel::llvm
