// The division by which a collapsed loop recovers its indices.
#pragma once

namespace funnel::plugin::device {

/// The divisor is the same in every iteration, so the optimiser computes its reciprocal once.
extern "C" [[gnu::always_inline, gnu::const, gnu::used]] inline unsigned long funnel_divide(
    unsigned long dividend, unsigned long divisor) {
  const auto narrow = static_cast<unsigned>(dividend);
  const auto by = static_cast<unsigned>(divisor);
  const unsigned reciprocal = ~0U / (by != 0 ? by : 1);
  // It is the quotient, or one less.
  auto estimate = static_cast<unsigned>(static_cast<unsigned long>(narrow) * reciprocal >> 32U);
  estimate += narrow - (estimate * by) >= by ? 1 : 0;
  if ((dividend | divisor) >> 32U == 0) [[likely]]
    return estimate;
  return dividend / divisor;
}

}  // namespace funnel::plugin::device
