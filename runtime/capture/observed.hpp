// What capture tells the journal, if there is one.
#pragma once

#include "capture/thread_device.hpp"
#include "llvm/construct.hpp"

namespace funnel::capture {

/// Notes the loop of a construct that is about to run, and what it will do with each array.
void tell_journal(const llvm::Construct& construct, const ThreadDevice& device);

}  // namespace funnel::capture
