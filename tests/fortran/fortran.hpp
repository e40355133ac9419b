// Whether the build has Fortran.
#pragma once

#include <string_view>

namespace funnel::test {

/// Why it has none; empty if it has.
// NOLINTNEXTLINE(readability-redundant-string-init): the macro is empty only in some builds
inline constexpr std::string_view kWhyNoFortran = FUNNEL_FORTRAN_OBSTACLE;

}  // namespace funnel::test
