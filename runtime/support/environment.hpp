// The process's environment variables. Funnel reads them, and never changes them.
#pragma once

#include <cstdlib>

namespace funnel {

/// Null if the variable is not set.
[[nodiscard]] inline const char* environment_variable(const char* name) {
  return std::getenv(name);  // NOLINT(concurrency-mt-unsafe): only a concurrent setenv harms it
}

}  // namespace funnel
