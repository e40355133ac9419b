// Makes cores scarce for the programs that this thread starts while such an object lives.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <vector>

namespace funnel::bench {

/// Binds the thread to one of its cores, as an MPI launcher binds a rank.
class OneCore {
 public:
  OneCore();
  ~OneCore();
  OneCore(const OneCore&) = delete;
  OneCore& operator=(const OneCore&) = delete;

 private:
  cpu_set_t before_;
};

/// Keeps a spinning process on each of the thread's cores. They end with this object, or with the
/// thread if that is killed.
class BusyCores {
 public:
  BusyCores();
  ~BusyCores() { stop(); }
  BusyCores(const BusyCores&) = delete;
  BusyCores& operator=(const BusyCores&) = delete;

 private:
  void stop() const;

  std::vector<pid_t> processes_;
};

}  // namespace funnel::bench
