// OpenMP's target directives. Each makes the calls that clang's code and Funnel's hooks would.
//
//   omp::target(kRegion, {map::tofrom(x), map::value(7)}).nowait({depend::inout(x)});
//   omp::update({map::from(x)}).run();
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "capture/effects.hpp"
#include "clauses.hpp"
#include "region.hpp"

namespace funnel::test::omp {

using Items = std::vector<map::Item>;

/// Funnel tells target tasks apart by their bodies. Here all tasks with the same of these clauses
/// share one body, as if they came from one pragma.
struct TaskClauses {
  /// `if(false)`.
  bool stays_on_host = false;
  bool in_reduction = false;
  /// It makes the body one that no task without this flag has.
  bool is_another_pragma = false;
  std::int32_t thread_limit = 0;
  /// The destructor of a private variable, if the task has one.
  std::function<void()> destructor{};
};

struct Directive {
  /// Runs it without `nowait`. Returns each item's base, which `use_device_ptr` changes.
  std::vector<HostAddress> run(depend::List dependences = {}) const;
  void nowait(depend::List dependences = {}, TaskClauses clauses = {}) const;
  /// Gives it straight to the thread's Offloader, and waits for it.
  [[nodiscard]] capture::Effects effects() const;

  [[nodiscard]] Directive on_device(llvm::DeviceNumber number) const {
    Directive changed = *this;
    changed.device = number;
    return changed;
  }

  [[nodiscard]] Directive with_grid(const llvm::GridRequest& request) const {
    Directive changed = *this;
    changed.grid = request;
    return changed;
  }

  llvm::ConstructKind kind;
  Items items;
  const fake::Region* region = nullptr;
  llvm::DeviceNumber device = llvm::kDefaultDevice;
  llvm::GridRequest grid{.teams = 1};
};

/// Each item that is no member of another is a parameter of the kernel.
[[nodiscard]] Directive target(const fake::Region& region, Items items);
[[nodiscard]] Directive enter_data(Items items);
[[nodiscard]] Directive exit_data(Items items);
[[nodiscard]] Directive update(Items items);

/// omp_target_associate_ptr and omp_target_disassociate_ptr, on device 0.
[[nodiscard]] int associate(Memory host, CUdeviceptr memory);
[[nodiscard]] int disassociate(Memory host);

}  // namespace funnel::test::omp
