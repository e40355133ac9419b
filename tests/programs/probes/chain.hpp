// The program `probe` does one thing that a test then looks at from outside.
#pragma once

#include "probe.hpp"

/// Runs a chain of `steps` target tasks and checks the result.
void run_chain(int steps);
