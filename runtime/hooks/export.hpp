// A hook has the name of the LLVM function that it stands in for, and no symbol version.
#pragma once

/// The address that the hook was called from.
#define FUNNEL_CALLER reinterpret_cast<::funnel::HostAddress>(__builtin_return_address(0))

#define FUNNEL_HOOK extern "C" [[gnu::visibility("default")]]
