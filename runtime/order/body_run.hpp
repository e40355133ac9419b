// One run of a target task's body, as the hooks that it calls see it.
#pragma once

#include <cstdint>
#include <optional>

#include "capture/chain.hpp"
#include "order/firstprivates.hpp"
#include "order/libomp_task.hpp"
#include "order/routines.hpp"

namespace funnel::order {

struct BodyRun {
  const abi::Ident* site;
  abi::ThreadId thread;
  capture::Chain chain;
  RoutineTraits seen{};
  /// Set on the slow path, where the body runs as a libomp task.
  const Firstprivates* firstprivates = nullptr;

  /// A body that runs early does so inside its parent. Host code needs a task of its own.
  std::optional<InnerTask> own_task{};
  /// From the `thread_limit` clause, kept back while the body has no task of its own.
  std::int32_t thread_limit = 0;

  [[nodiscard]] bool is_inside_parent() const { return firstprivates == nullptr && !own_task; }

  /// Makes it right for the body to run host code from here on.
  void become_host_task() {
    chain.wait();
    if (!is_inside_parent()) return;
    own_task.emplace(site, thread);
    if (thread_limit != 0) abi::llvm.set_thread_limit(site, thread, thread_limit);
  }
};

}  // namespace funnel::order
