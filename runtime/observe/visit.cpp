#include "observe/visit.hpp"

#include <nvtx3/nvToolsExt.h>

#include <cstdlib>
#include <exception>

#include "abi/llvm.hpp"
#include "support/error.hpp"

namespace funnel::observe {
namespace {

constinit bool has_labels = false;
/// The innermost visit is a target task's, and its body has yet to reach its construct.
constinit thread_local bool is_in_task = false;

}  // namespace

void start(Excerpt excerpt, bool labels) {
  has_labels = labels;
  the_journal = new Journal{excerpt};
  on_detour = [](Counter reason) {
    if (is_on()) journal().note_detour(driver::Tagging::current().pragma, reason);
  };
}

bool is_nvtx_attached() { return std::getenv("NVTX_INJECTION64_PATH") != nullptr; }

Launch::Launch(const driver::Tag& tag) : tagging_{tag}, exceptions_{std::uncaught_exceptions()} {
  if (has_labels) nvtxRangePushA(journal().label(tag).c_str());
}

Launch::~Launch() {
  if (has_labels) nvtxRangePop();
  const driver::GraphLaunchId graph = driver::Tagging::current().graph;
  if (graph != driver::GraphLaunchId::none && is_on()) {
    journal().end_graph(graph, std::uncaught_exceptions() == exceptions_);
  }
}

void Visit::begin(Role role, const Construct& construct) noexcept {
  guarded([&] {
    if (role == Role::body && std::exchange(is_in_task, false)) {
      journal().identify(driver::Tagging::current().pragma, construct);
      return;
    }
    const Time now = Time::clock::now();
    const abi::TaskId parent = abi::llvm.current_task(abi::llvm.thread_id(&abi::kNowhere));
    stay(journal().enter(construct, parent, now), role, now);
  });
}

void Visit::stay(const driver::Tag& tag, Role role, Time now) noexcept {
  guarded([&] { scope_.emplace(tag, now, std::exchange(is_in_task, role == Role::task)); });
}

void Visit::end() noexcept {
  is_in_task = scope_->outer_is_task;
  if (!is_on()) return;  // This is the child of a fork.
  guarded(
      [this] { journal().leave(driver::Tagging::current(), scope_->began, Time::clock::now()); });
}

}  // namespace funnel::observe
