// The file that FUNNEL_STATS names.
#pragma once

#include <string>

namespace funnel {

struct Runtime;

/// A process without a runtime writes nothing if the file exists, or rank 0's does: it may be the
/// shell or the launcher around the program that wrote it.
void write_statistics(const std::string& path, const Runtime* runtime);

}  // namespace funnel
