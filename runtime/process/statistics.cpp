#include "process/statistics.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "process/launcher.hpp"
#include "process/output_file.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"

namespace funnel {
namespace {

bool has_contents(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(file, ignored) &&
         std::filesystem::file_size(file, ignored) != 0;
}

}  // namespace

void write_statistics(const std::string& path, const Runtime* runtime) {
  const process::OutputFile file{"FUNNEL_STATS", path};
  if (runtime == nullptr &&
      (has_contents(file.path()) || has_contents(process::file_of_rank(file.path(), 0)))) {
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
  file.write([&](auto& out) { out << json.dump(2) << '\n'; });
}

}  // namespace funnel
