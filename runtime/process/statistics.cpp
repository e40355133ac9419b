#include "process/statistics.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "process/process.hpp"
#include "process/runtime.hpp"
#include "support/error.hpp"

namespace funnel {
namespace {

std::string cannot_write(const std::string& path, int error) {
  return fmt::format(
      "FUNNEL_STATS={} cannot be written: {}; name a file in a folder that you can "
      "write to",
      path, std::strerror(error));
}

}  // namespace

void check_writable(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw Error{cannot_write(path, EISDIR)};
  const auto folder = std::filesystem::path{path}.parent_path() / ".";
  const bool exists = std::filesystem::exists(path, ignored);
  if (access(exists ? path.c_str() : folder.c_str(), W_OK) != 0) {
    throw Error{cannot_write(path, errno)};
  }
}

void write_statistics(const std::string& path, Runtime* runtime) {
  std::error_code ignored;
  if (runtime == nullptr && std::filesystem::is_regular_file(path, ignored) &&
      std::filesystem::file_size(path, ignored) != 0) {
    return;
  }
  Counters total;
  if (runtime != nullptr) runtime->add_counters_to(total);
  nlohmann::ordered_json json{{"mode", name_of(process::mode())},
                              {"driver", name_of(driver_kind())},
                              {"device", device_name()}};
  for (std::size_t i = 0; i < kCounterNames.size(); ++i) {
    json[std::string{kCounterNames.at(i)}] = total[static_cast<Counter>(i)];
  }
  if (driver_kind() == DriverKind::emulator) json["emulator_calls"] = emulator::calls_made();
  std::ofstream file{path};
  file << json.dump(2) << '\n' << std::flush;
  // The program's own work is done by now, so this does not change its exit status.
  if (!file) warn(cannot_write(path, errno));
}

}  // namespace funnel
