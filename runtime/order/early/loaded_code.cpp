#include "order/early/loaded_code.hpp"

#include <dlfcn.h>

#include <chrono>

#include "order/early/libraries.hpp"
#include "support/loaded_object.hpp"
#include "support/ticks.hpp"
#include "thread/state.hpp"

namespace funnel::order {
namespace {

/// A hook cannot see the end of a dlopen. One that has loaded nothing after this long never will.
constexpr std::chrono::seconds kLongestOpening{1};

/// What has been seen of dlopen. Libraries' constructors call that before the runtime exists.
struct Openings {
  std::atomic<std::uint64_t> count = 0;
  std::atomic<bool> driver_by_mpi = false;
  std::atomic<bool> driver_by_program = false;
  /// The shared cudart works for whoever links it or opens it.
  std::atomic<bool> driver_by_cudart = false;
  std::atomic<bool> cudart_by_mpi = false;
  std::atomic<bool> cudart_by_program = false;
  /// A library that is opened with RTLD_DEEPBIND finds the C library before any hook.
  std::atomic<bool> bypasses_hooks = false;

  /// The latest one that may bring a new library.
  std::atomic<const ThreadState*> thread = nullptr;
  std::atomic<std::uint64_t> loads_before = 0;
  std::atomic<Ticks::time_point> began{};
};

constinit Openings openings;

/// Whether another thread may be loading a library that `look` has yet to see.
bool is_opening_elsewhere(std::uint64_t loads) {
  const ThreadState* thread = openings.thread;
  if (thread == nullptr) [[likely]]
    return false;
  if (thread != &this_thread && loads <= openings.loads_before &&
      Ticks::now() - openings.began.load() < kLongestOpening) {
    return true;
  }
  openings.thread.compare_exchange_strong(thread, nullptr);
  return false;
}

}  // namespace

void LoadedCode::note_opening(HostAddress caller, std::string_view file, int flags) {
  const auto object = LoadedObject::at(caller);
  const Library opener = object ? library_of(*object) : Library::other;
  if (opener == Library::funnel || opener == Library::driver) return;
  if ((flags & RTLD_DEEPBIND) != 0) openings.bypasses_hooks = true;
  const bool by_mpi = opener == Library::mpi;
  if (is_cudart(file)) {
    (by_mpi ? openings.cudart_by_mpi : openings.cudart_by_program) = true;
  } else if (!is_cuda_driver(file)) {
    openings.loads_before = LoadedObject::loads();
    openings.began = Ticks::now();
    openings.thread = &this_thread;
  } else if (opener == Library::cudart) {
    openings.driver_by_cudart = true;
  } else {
    (by_mpi ? openings.driver_by_mpi : openings.driver_by_program) = true;
  }
  ++openings.count;
}

bool LoadedCode::refresh() {
  if (loads_ == LoadedObject::loads() && openings_ == openings.count) [[likely]]
    return true;
  return look();
}

bool LoadedCode::look() {
  const std::uint64_t loads = LoadedObject::loads();
  const std::uint64_t count = openings.count;
  const bool cudart_is_in_use = openings.driver_by_cudart;
  if (cudart_is_in_use && openings.cudart_by_mpi) mpi_links_driver_ = true;
  if (cudart_is_in_use && openings.cudart_by_program) program_links_driver_ = true;
  const bool is_complete = LoadedObject::for_each([&](const LoadedObject& object) {
    if (!object.needs(is_cuda_driver) && !(cudart_is_in_use && object.needs(is_cudart))) return;
    const Library library = library_of(object);
    if (library == Library::mpi) mpi_links_driver_ = true;
    if (library == Library::other) program_links_driver_ = true;
  });
  if (!is_complete) return false;
  if (loads != loads_ && can_watch_clocks_ && clock_hooks_ && !clock_hooks_()) {
    can_watch_clocks_ = false;
  }
  loads_ = loads;
  openings_ = count;
  return true;
}

bool LoadedCode::can_watch_clocks() const { return can_watch_clocks_ && !openings.bypasses_hooks; }

LoadedCode::DriverUsers LoadedCode::driver_users() const {
  const bool is_unknown = openings_ != openings.count || is_opening_elsewhere(loads_);
  return {.mpi = mpi_links_driver_ || openings.driver_by_mpi,
          .program = program_links_driver_ || openings.driver_by_program || is_unknown};
}

}  // namespace funnel::order
