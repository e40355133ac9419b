// What the hooks share. A hook has the name of the LLVM function that it stands in for, and no
// symbol version. It decodes its arguments and makes one call, or passes them on to LLVM.
#pragma once

#include <cstdint>
#include <utility>

#include "llvm/tasking.hpp"
#include "process/process.hpp"
#include "support/error.hpp"

/// The address that the hook was called from.
#define FUNNEL_CALLER reinterpret_cast<::funnel::HostAddress>(__builtin_return_address(0))

#define FUNNEL_HOOK extern "C" [[gnu::visibility("default")]]

namespace funnel {

/// Makes a hook's call into the runtime, which is started first if need be. No exception escapes.
template <typename Call>
decltype(auto) enter(Call&& call) {
  std::ignore = process::stock();
  return guarded(std::forward<Call>(call));
}

[[nodiscard]] inline llvm::Creation decode(const llvm::Site* site, llvm::ThreadId thread,
                                           std::int32_t count, llvm::Dependence* list) {
  return {site, thread, {list, static_cast<std::size_t>(count)}};
}

}  // namespace funnel
