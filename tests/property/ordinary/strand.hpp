// The actions of one task on one bank, as they are written down.
//
// A strand runs each action on the model, and keeps the program free of races: an action waits for
// the outstanding tasks that it conflicts with, and for no others. After a construct that may have
// copied data, the host checks or overwrites its own copy at once.
#pragma once

#include <functional>

#include "model.hpp"

namespace funnel::property::ordinary {

class Strand {
 public:
  Strand(Model& model, unsigned bank) : model_{&model}, bank_{bank} {}

  [[nodiscard]] const Model& model() const { return *model_; }

  void add(Action action);

  /// Adds a `target data` region. `opening` is the `Op::enter_both` that its start amounts to, and
  /// `add_body` adds its body to this strand.
  void add_region(const Action& opening, const std::function<void()>& add_body);

  /// A strand for the body of a host task or a thread, which `add_child` then adds to this one.
  [[nodiscard]] Strand child() const { return {*model_, bank_}; }
  void add_child(Op op, Strand child);

  /// Adds a `taskwait` if any task is outstanding.
  void wait_for_tasks();

  [[nodiscard]] Actions finish() &&;

 private:
  struct Uses {
    Resources writes = 0;
    Resources reads = 0;
  };

  [[nodiscard]] Uses uses_of(const Action& action) const;
  [[nodiscard]] Resources conflicts_with(Uses uses) const;
  void wait_for(Resources resources);
  void check_arrays(Resources resources);
  void follow_up(const Action& action, bool uploads_source);
  [[nodiscard]] bool uploads_source(const Action& action) const;

  Model* model_;
  unsigned bank_;
  Actions actions_;
  /// What the tasks that have not been waited for use.
  Uses outstanding_;
  /// The objects whose pointers a host task may not have set yet.
  Resources aimed_by_host_tasks_ = 0;
  Resources touched_ = 0;
};

}  // namespace funnel::property::ordinary
