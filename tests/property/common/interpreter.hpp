// The command line and the output that the property test expects of an interpreter.
#pragma once

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <funnel/funnel.hpp>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "arithmetic.hpp"

namespace funnel::property {

/// A phase that takes longer has hung, and SIGALRM ends the program.
inline constexpr unsigned kSecondsForPhase = 45;

inline void begin_phase(std::ptrdiff_t number) {
  std::cerr << "phase " << number << '\n';
  alarm(kSecondsForPhase);
}

/// Gives `interpret` the file that `command` names and the number of devices to use, and then
/// prints Funnel's statistics. Returns the exit status.
inline int interpret_file(const std::vector<std::string>& command,
                          void (*interpret)(std::istream&, unsigned)) try {
  std::ifstream file{command.size() == 2 ? command[1] : ""};
  if (!file) throw std::runtime_error{"usage: " + command.at(0) + " FILE"};
  alarm(kSecondsForPhase);
  const unsigned devices = std::min(static_cast<unsigned>(omp_get_num_devices()), kMostDevices);
  if (devices == 0) throw std::runtime_error{"there is no device; set FUNNEL_DRIVER=emulator"};
  interpret(file, devices);
  const Statistics totals = statistics();
  std::cout << totals.tasks << ' ' << totals.slow_path_tasks << ' ' << totals.plan_hits << ' '
            << totals.graph_tasks << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

}  // namespace funnel::property
