// The share of the machine that a container or a batch system allows this process.
#pragma once

#include <filesystem>
#include <optional>

namespace funnel {

/// How many processors the process's control groups let it keep busy, rounded up; nothing if they
/// set no limit. `root` stands for the root of the file system.
[[nodiscard]] std::optional<unsigned> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace funnel
