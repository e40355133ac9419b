#pragma once

#include <stdexcept>
#include <string>

namespace funnel::kernels {

/// Throws if there is a fault.
inline void refuse(const char* function, const char* fault) {
  if (fault != nullptr) throw std::invalid_argument{std::string{function} + ": " + fault};
}

}  // namespace funnel::kernels
