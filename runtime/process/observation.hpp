// The report, the trace, the timeline and the task graph, from start to exit.
#pragma once

#include "process/settings.hpp"

namespace funnel::process {

/// The wall time starts here. Throws if one of the files could not be written at exit.
void prepare_observation(const Observation& wanted);

/// Starts the journal, if the settings or an attached tool ask for one.
void start_observation(const Observation& wanted, DriverKind driver);

/// Writes what is wanted. A process that has brought no device code writes no file: it may be the
/// shell or the launcher around the program. If it seems the program itself, it says so.
void finish_observation(const Observation& wanted);

}  // namespace funnel::process
