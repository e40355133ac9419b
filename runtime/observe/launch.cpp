#include "observe/launch.hpp"

#include <nvtx3/nvToolsExt.h>

#include <exception>

namespace funnel::observe {
namespace {

constinit bool has_labels = false;

}  // namespace

void start(Excerpt excerpt, Time began, bool labels) {
  has_labels = labels;
  the_journal = new Journal{excerpt, began};
  on_slowdown = [](Counter reason) {
    note_time_use(time_use_of(reason));
    if (is_on()) journal().note_slowdown(driver::Tagging::current().pragma, reason);
  };
}

Launch::Launch(const Tag& tag) : tagging_{tag}, exceptions_{std::uncaught_exceptions()} {
  if (has_labels) nvtxRangePushA(journal().label(tag).c_str());
}

Launch::~Launch() {
  if (has_labels) nvtxRangePop();
  const GraphLaunchId graph = driver::Tagging::current().graph;
  if (graph != GraphLaunchId::none && is_on()) {
    journal().end_graph(graph, std::uncaught_exceptions() == exceptions_);
  }
}

}  // namespace funnel::observe
