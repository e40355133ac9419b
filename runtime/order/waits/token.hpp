// Tokens: the libomp tasks that stand for device work, in teams of two or more.
#pragma once

#include <memory>

#include "capture/chain.hpp"
#include "llvm/layouts.hpp"
#include "schedule/extent.hpp"
#include "support/locks.hpp"

namespace funnel::order {

/// The device work that one token stands for. The parent's thread adds to it, and whichever thread
/// runs the token closes it once all of it has finished.
class TokenWork {
 public:
  /// Returns false if it has been closed. The work then needs a new token.
  [[nodiscard]] bool add(const capture::Chain& chain);

  [[nodiscard]] schedule::Extent extent();
  /// Closes it, unless work has been added since `seen`.
  [[nodiscard]] bool close_at(const schedule::Extent& seen);
  /// Closes it whatever its state, and returns the work that is left to wait for.
  [[nodiscard]] schedule::Extent close();

 private:
  SpinLock lock_;
  schedule::Extent extent_;
  bool open_ = true;
};

/// Gives libomp a token for this work. The team's next barrier, and the current taskgroup, wait for
/// the token as they do for any task, and so for the device.
///
/// A token that `gives_way` lets its thread run other tasks while the device is busy. One of those
/// may block until the taskgroup has ended, with the token buried under it on the stack. So only a
/// token that no taskgroup waits for may give way.
[[nodiscard]] std::shared_ptr<TokenWork> submit_token(const llvm::Site* site, llvm::ThreadId thread,
                                                      const capture::Chain& chain, bool gives_way);

}  // namespace funnel::order
