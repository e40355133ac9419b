// The program `probe NAME` does one thing that a test then looks at from outside.
#pragma once

#include <map>
#include <string>

#include "case.hpp"

using Probes = std::map<std::string, void (*)()>;

Probes interface_probes();
Probes lifetime_probes();
Probes progress_probes();
Probes process_probes();
Probes wait_probes();

/// Runs a chain of `steps` target tasks and checks the result.
void run_chain(int steps);
