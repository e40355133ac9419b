// The report, the trace, the timeline and the task graph, from start to exit.
#pragma once

#include "process/settings.hpp"

namespace funnel::process {

/// Throws if one of the files could not be written at exit.
void check_observation(const Observation& wanted);

/// Starts the journal, if the settings or an attached tool ask for one.
void start_observation(const Observation& wanted, DriverKind driver);

/// Writes what is wanted. A process that has brought no device code writes nothing: it may be the
/// shell or the launcher around the program.
void finish_observation(const Observation& wanted);

}  // namespace funnel::process
