// The threads that Funnel runs for itself.
#pragma once

#include <functional>
#include <thread>

namespace funnel {

/// Starts a thread that takes no asynchronous signal, and that may use every processor the process
/// started with, even if OMP_PROC_BIND has since bound the caller to one.
[[nodiscard]] std::thread start_service_thread(const char* name, std::function<void()> body);

/// How many processors that is. The first call fixes them, so it must come before libomp starts.
[[nodiscard]] unsigned service_processors();

}  // namespace funnel
