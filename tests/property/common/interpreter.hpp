// What the two interpreters share: the command line, and the frame around a phase.
#pragma once

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <funnel/funnel.hpp>
#include <iostream>
#include <iterator>
#include <vector>

#include "arithmetic.hpp"
#include "text.hpp"

namespace funnel::property {

/// A phase that takes longer has hung, and SIGALRM ends the program.
inline constexpr unsigned kSecondsForPhase = 45;

/// A run with Funnel off stays so.
void run_in_mode(Mode wanted, const auto& work) {
  const Mode usual = mode();
  const bool switches = wanted != usual && usual != Mode::off;
  if (switches) set_mode(wanted);
  work();
  if (switches) set_mode(usual);
}

/// Does the work of a phase, in the mode that the phase asks for.
void run_phase(const auto& program, const auto& phase, const auto& work) {
  std::cerr << "phase " << &phase - program.phases.data() << '\n';
  alarm(kSecondsForPhase);
  const Mode other = mode() == Mode::per_thread ? Mode::master_only : Mode::per_thread;
  run_in_mode(phase.in_other_mode ? other : mode(), work);
}

/// Gives `interpret` the program in the file that `command` names and the number of devices to use.
/// Returns the exit status.
template <typename Program>
int interpret_file(const std::vector<std::string>& command,
                   void (*interpret)(Program, unsigned)) try {
  std::ifstream file{command.size() == 2 ? command[1] : ""};
  if (!file) throw std::runtime_error{"usage: " + command.at(0) + " FILE"};
  alarm(kSecondsForPhase);
  const unsigned devices = std::min(static_cast<unsigned>(omp_get_num_devices()), kMostDevices);
  if (devices == 0) throw std::runtime_error{"there is no device; set FUNNEL_DRIVER=emulator"};
  std::deque<std::string> words{std::istream_iterator<std::string>{file}, {}};
  Program program;
  read_text(words, program);
  if (!words.empty()) throw std::runtime_error{"the program has a stray word: " + words.front()};
  interpret(program, devices);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

}  // namespace funnel::property
