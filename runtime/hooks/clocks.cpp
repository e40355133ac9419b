#include "hooks/clocks.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <string>
#include <utility>
#include <vector>

#include "hooks/pass_through.hpp"
#include "order/early/callers.hpp"
#include "order/early/libraries.hpp"
#include "thread/state.hpp"

// std::chrono, Fortran's intrinsics and Python's `time` module all end in one of these.
FUNNEL_PASS_THROUGH(clock_gettime, funnel::wait_before_clock);
FUNNEL_PASS_THROUGH(gettimeofday, funnel::wait_before_clock);
FUNNEL_PASS_THROUGH(timespec_get, funnel::wait_before_clock);
FUNNEL_PASS_THROUGH(time, funnel::wait_before_clock);
FUNNEL_PASS_THROUGH(ftime, funnel::wait_before_clock);
FUNNEL_PASS_THROUGH(clock, funnel::wait_before_clock);
FUNNEL_PASS_THROUGH(times, funnel::wait_before_clock);
FUNNEL_PASS_THROUGH(getrusage, funnel::wait_before_clock);
FUNNEL_PASS_THROUGH(omp_get_wtime, funnel::wait_before_clock);
FUNNEL_PASS_THROUGH(omp_get_wtime_, funnel::wait_before_clock);

// These are not exported, or a program without MPI would seem to have it.
FUNNEL_PASS_THROUGH_AS(for_mpi_barrier, "MPI_Barrier", funnel::wait_for_early_work);
FUNNEL_PASS_THROUGH_AS(for_pmpi_barrier, "PMPI_Barrier", funnel::wait_for_early_work);
FUNNEL_PASS_THROUGH_AS(for_mpi_wtime, "MPI_Wtime", funnel::wait_before_clock);
FUNNEL_PASS_THROUGH_AS(for_pmpi_wtime, "PMPI_Wtime", funnel::wait_before_clock);
extern "C" {
void for_mpi_barrier();
void for_pmpi_barrier();
void for_mpi_wtime();
void for_pmpi_wtime();
}

namespace funnel {
namespace {

constexpr std::array<std::pair<PassThrough*, Symbol>, 4> kMpiHooks{
    {{&hook_for_mpi_barrier, for_mpi_barrier},
     {&hook_for_pmpi_barrier, for_pmpi_barrier},
     {&hook_for_mpi_wtime, for_mpi_wtime},
     {&hook_for_pmpi_wtime, for_pmpi_wtime}}};

/// Python's modules, for one, keep their MPI library out of the global scope.
Symbol find_in_mpi(const char* name, const std::vector<std::string>& files) {
  if (auto* const global = dlsym(RTLD_DEFAULT, name)) return reinterpret_cast<Symbol>(global);
  for (const std::string& file : files) {
    // The handle is never closed, so that the function stays valid.
    auto* const handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    auto* const local = handle != nullptr ? dlsym(handle, name) : nullptr;
    if (local != nullptr) return reinterpret_cast<Symbol>(local);
  }
  return nullptr;
}

/// Returns false if MPI is part of the executable, whose calls of it have no slot to redirect.
bool hook_mpi(bool is_first_look) {
  std::vector<std::string> files;
  LoadedObject::for_each([&](const LoadedObject& object) {
    if (order::library_of(object) == order::Library::mpi) files.emplace_back(object.file());
  });
  for (const auto& [hook, entry] : kMpiHooks) {
    if (hook->next == nullptr && (is_first_look || !files.empty())) {
      if (const Symbol found = find_in_mpi(hook->name, files)) hook->next = found;
    }
    if (hook->next == nullptr) continue;
    LoadedObject::for_each([&](const LoadedObject& object) {
      const order::Library library = order::library_of(object);
      if (library == order::Library::other || library == order::Library::mpi) {
        std::ignore = object.redirect_import(hook->name, entry);
      }
    });
  }
  const auto library = LoadedObject::at(hook_for_pmpi_barrier.next.load());
  return !library || !library->file().empty();
}

/// The caller of a hook does not tell libomp's own reads from the program's. A task or a parallel
/// region that ends in the call leaves no frame of its own, and seems to be libomp.
void exempt_libomp() {
  for (const char* name : {"clock_gettime", "gettimeofday", "clock", "times", "getrusage"}) {
    const auto real = reinterpret_cast<Symbol>(dlsym(RTLD_NEXT, name));
    LoadedObject::for_each([&](const LoadedObject& object) {
      if (order::library_of(object) == order::Library::libomp) {
        std::ignore = object.redirect_import(name, real);
      }
    });
  }
}

bool comes_first(const char* name) {
  return object_range(dlsym(RTLD_DEFAULT, name)).begin == object_range(&hook_clocks).begin;
}

}  // namespace

// dlsym waits while another thread is in dlopen, where a library's constructor may be waiting for
// this thread. So what no later library can change is looked up only once.
bool hook_clocks() {
  static constinit std::atomic<bool> has_hooked = false;
  const InternalScope looking;
  if (has_hooked) return hook_mpi(false);
  if (!std::ranges::all_of(std::array{"clock_gettime", "omp_get_wtime", "dlopen"}, comes_first)) {
    return false;
  }
  exempt_libomp();
  if (!order::find_allocators() || !hook_mpi(true)) return false;
  has_hooked = true;
  return true;
}

}  // namespace funnel
