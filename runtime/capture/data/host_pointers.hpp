// Questions about the host memory that a construct's items point to.
#pragma once

#include "capture/chain.hpp"
#include "capture/thread_device.hpp"
#include "llvm/construct.hpp"

namespace funnel::capture {

/// Whether carrying out the construct now would read host data that the chain's predecessors may
/// yet change. A copy can be queued behind them, but reading a pointer or running a mapper cannot.
[[nodiscard]] bool reads_unsettled_data(const ThreadDevice& device, const llvm::MapItems& items,
                                        const Chain& chain);

/// Whether a kernel would follow a pointer that is in no mapping to memory that is not the pool's.
[[nodiscard]] bool may_point_to_host(const ThreadDevice& device, HostAddress pointer);

/// Whether the kernel gets such a pointer. It needs the lock of the mappings.
[[nodiscard]] bool has_unmapped_pointer(const ThreadDevice& device, const llvm::MapItems& items);

}  // namespace funnel::capture
