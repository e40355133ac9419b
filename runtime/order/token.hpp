// Tokens: the libomp tasks that stand for device work, in teams of two or more.
#pragma once

#include <memory>

#include "abi/kmp.hpp"
#include "capture/chain.hpp"
#include "schedule/extent.hpp"
#include "support/spin_lock.hpp"

namespace funnel::order {

/// The device work behind one token. The parent's thread adds to it until the token closes it.
class Burst {
 public:
  /// Returns false if it has been closed.
  [[nodiscard]] bool add(const capture::Chain& chain);

  [[nodiscard]] schedule::Extent extent();
  /// Closes it, unless work has been added since `seen`.
  [[nodiscard]] bool close_at(const schedule::Extent& seen);
  [[nodiscard]] schedule::Extent close();

 private:
  SpinLock lock_;
  schedule::Extent extent_;
  bool open_ = true;
};

/// Starts a burst with this work, and gives libomp its token. That keeps the team's next barrier,
/// and the current taskgroup, from ending before the burst has.
///
/// A token that `gives_way` lets its thread run other tasks meanwhile. One of those may block for
/// good, so that is only for tokens that no taskgroup waits for.
[[nodiscard]] std::shared_ptr<Burst> start_burst(const abi::Ident* site, abi::ThreadId thread,
                                                 const capture::Chain& chain, bool gives_way);

}  // namespace funnel::order
