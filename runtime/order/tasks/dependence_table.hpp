// The `depend` clauses of one parent's target tasks, turned into edges.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "llvm/layouts.hpp"
#include "schedule/command.hpp"

namespace funnel::order {

class DependenceTable {
 public:
  /// Adds what a task with these dependences must follow. Work that has retired is left out.
  void predecessors(std::span<const llvm::Dependence> dependences, schedule::Points& points) const;

  /// Does the same, and enters the task. It is complete when all of `ends` have finished. No other
  /// task may come between the two calls.
  void begin_task(std::span<const llvm::Dependence> dependences, schedule::Points& points);
  void end_task(std::span<const schedule::Point> ends);

  [[nodiscard]] std::size_t size() const { return items_.size(); }

 private:
  using Group = boost::container::small_vector<schedule::Point, 3>;

  /// The tasks on one address form groups, each of which follows the one before. Readers share a
  /// group, and so do the members of an `inoutset`. A `mutexinoutset` is taken as `inout`.
  struct Item {
    /// The access by which a task joins the latest group; `none` if no task can.
    llvm::Access open_to = llvm::Access::none;
    Group latest;
    Group before;

    [[nodiscard]] const Group& followed_by(llvm::Access access) const {
      return access == open_to ? before : latest;
    }
  };

  /// One dependence of the task that has begun. There is no item for `omp_all_memory`.
  struct Use {
    Item* item;
    llvm::Access access;
  };

  void add_everything(schedule::Points& points) const;
  [[nodiscard, gnu::noinline]] Item& add_item(std::uintptr_t address);
  void make_room(std::size_t addresses);

  boost::unordered_flat_map<std::uintptr_t, Item> items_;
  /// The last task on `omp_all_memory`. It is the latest group of every address not in `items_`.
  Group everything_;
  /// The table takes this many items without moving any.
  std::size_t room_ = 0;
  std::vector<Use> uses_;
};

}  // namespace funnel::order
