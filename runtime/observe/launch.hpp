// Marks driver calls, for the journal and for NVTX.
#pragma once

#include "observe/journal.hpp"

namespace funnel::observe {

/// Starts the journal of a run that `began` earlier. With `labels`, each scope is also an NVTX
/// range.
void start(Excerpt excerpt, Time began, bool labels);

/// Around the driver call that submits the tag's work.
class Launch {
 public:
  explicit Launch(const Tag& tag);
  ~Launch();

 private:
  driver::Tagging tagging_;
  int exceptions_;
};

}  // namespace funnel::observe
