// A task with if(false) and detach is not complete until its event is fulfilled, so a
// target task that depends on it must not start before then.
//
// Path: tasks == 5, slow_path_tasks == slow_host_predecessor, slow_host_predecessor >= 1
// Path: inline_waits == 0
#include <thread>

#include "case.hpp"

int main() {
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int round = 1; round <= 5; ++round) {
    int message = 0, seen = 0;
    std::thread network;
    omp_event_handle_t arrived;
#pragma omp task if (false) detach(arrived) depend(out : message) shared(message, network)
    network = std::thread([&message, round, event = arrived] {
      spin(30);
      message = round;
      omp_fulfill_event(event);
    });
#pragma omp target nowait depend(in : message) map(to : message) map(from : seen)
    seen = message;
#pragma omp taskwait
    network.join();
    expect("message seen on the device", seen, round);
  }
}
