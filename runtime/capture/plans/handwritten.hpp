// Turns one thread's launches of handwritten kernels into commands for one device.
#pragma once

#include <boost/container/small_vector.hpp>
#include <funnel/lane.hpp>

#include <vector>

#include "capture/chain.hpp"
#include "capture/thread_device.hpp"

namespace funnel::capture {

/// A copy of a LaunchRequest that a deferred task can keep.
struct HandwrittenCall {
  /// Throws if no device could launch the request's grid.
  void assign(const LaunchRequest& request);
  /// Runs the twin on the host's own data.
  void run_on_host() const;

  const KernelCode* code = nullptr;
  Grid grid;
  /// It has no function yet, and host addresses.
  driver::Launch launch;
  boost::container::small_vector<Operand, 4> operands;
};

class Handwritten {
 public:
  explicit Handwritten(ThreadDevice& device) : device_{&device} {}

  void launch(const HandwrittenCall& call, Chain& chain);

  /// Launches and waits as a program without Funnel would, past the lane.
  void launch_and_wait(const HandwrittenCall& call);

 private:
  /// The launch, with host addresses still.
  [[nodiscard]] schedule::KernelLaunch prepare(const HandwrittenCall& call);
  /// Returns false if this thread knows no translation for an operand.
  [[nodiscard]] bool translate(const HandwrittenCall& call, const Reservation& reservation,
                               driver::Launch& launch, schedule::Points& predecessors) const;
  void learn_translations(const HandwrittenCall& call) const;
  /// Asks libomptarget about each operand, which needs a Handover. Throws if one is not mapped.
  void look_up(const HandwrittenCall& call, driver::Launch& launch) const;

  ThreadDevice* device_;
  /// By the kernel's number.
  std::vector<LoadedKernel*> loaded_;
};

}  // namespace funnel::capture
