#include "trial.hpp"

#include "installation.hpp"
#include "table.hpp"

namespace funnel::cli {

Trial try_mode(const char* mode, const Command& command, Environment environment,
               Clock::duration limit, std::string_view input) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "statistics.json";
  environment["FUNNEL_MODE"] = mode;
  environment["FUNNEL_STATS"] = file;
  Trial trial{capture(executing(command, environment), limit, input)};
  const Json statistics = Json::parse(fs::exists(file) ? contents_of(file) : "", nullptr, false);
  if (statistics.is_object()) {
    trial.driver = statistics.value("driver", trial.driver);
    trial.device = statistics.value("device", trial.device);
    trial.tasks = statistics.value("tasks", trial.tasks);
    trial.blocking_constructs = statistics.value("blocking_constructs", trial.blocking_constructs);
  }
  return trial;
}

}  // namespace funnel::cli
