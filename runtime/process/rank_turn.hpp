// Keeps the reports of one machine's ranks apart, on the stream that their launcher merges.
#pragma once

#include <cstdio>

namespace funnel::process {

/// A launcher forwards each rank's output in pieces of 4 KiB. So a rank waits until no other is
/// writing, and keeps its turn until the launcher has read all that it wrote. Both waits are
/// bounded, since a mixed report is better than a job that hangs.
class RankTurn {
 public:
  explicit RankTurn(std::FILE* stream);
  ~RankTurn();
  RankTurn(const RankTurn&) = delete;
  RankTurn& operator=(const RankTurn&) = delete;

 private:
  std::FILE* stream_;
  /// The folder whose lock is the turn; negative outside a job of several ranks.
  int folder_;
};

}  // namespace funnel::process
