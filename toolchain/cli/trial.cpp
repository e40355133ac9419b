#include "trial.hpp"

#include "installation.hpp"
#include "supervisor.hpp"
#include "table.hpp"

namespace funnel::cli {

Trial try_mode(const char* mode, const Command& command, Environment environment,
               Clock::duration limit, std::string_view input) {
  const TemporaryFolder folder;
  environment["FUNNEL_MODE"] = mode;
  environment["FUNNEL_STATS"] = folder.path() / "statistics.json";
  Trial trial{capture(supervising(executing(command, environment)), limit, input)};
  // Each rank of a job writes a file of its own.
  for (const fs::path& file : fs::directory_iterator{folder.path()}) {
    const Json statistics = Json::parse(contents_of(file), nullptr, false);
    if (!statistics.is_object()) continue;
    if (trial.driver == "none") {
      trial.driver = statistics.value("driver", trial.driver);
      trial.device = statistics.value("device", trial.device);
    }
    trial.tasks += statistics.value("tasks", std::uint64_t{0});
    trial.blocking_constructs += statistics.value("blocking_constructs", std::uint64_t{0});
  }
  return trial;
}

}  // namespace funnel::cli
