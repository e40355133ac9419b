// The threads that Funnel runs for itself.
#pragma once

#include <cstdint>
#include <functional>
#include <thread>

namespace funnel {

enum class Service : std::uint8_t { pump, copier };

/// Starts a thread that takes no asynchronous signal, and that runs where `follow_binding` says.
[[nodiscard]] std::thread start_service_thread(Service service, std::function<void()> body);

/// Binds the service threads as the main thread is bound now. If libomp is set to bind threads, the
/// main thread's place says nothing about the process, and they keep the processors that it started
/// with. So the first call must come before libomp starts.
void follow_binding();
/// The same, unless it has been done in the last few milliseconds.
void follow_binding_now_and_then();

/// How many processors the service threads can keep busy, by their binding and the CPU quota.
[[nodiscard]] unsigned service_processors();

/// Waits until no other thread of the program is running, but for a tenth of a second at most.
void let_other_threads_come_to_rest();

/// Call on the main thread. If that leaves by pthread_exit, the process still ends with the
/// program's last thread, and still has a thread that takes signals.
void outlive_no_program_thread();

}  // namespace funnel
