// The steps that work on an object and the section that it points to.
#include <utility>

#include "choices.hpp"
#include "steps.hpp"

namespace funnel::property::ordinary {

// The caller's next action must map the pointee. While a struct is present, libomptarget remembers
// the host pointer that was last attached, and would restore that at the next `from`.
void StepWriter::aim_at_target(Action& action) {
  define(action, action.target);
  action.target = fitted(action, action.target);
  if (strand_->model().aim_of(action.object) == action.target) return;
  strand_->add({.op = Op::aim, .object = action.object, .target = action.target});
}

void StepWriter::add_object_kernel(const Step& step, Action action) {
  action.op = step.kind == Kind::mapper ? pick(step, Op::mapper, Op::mapper_and_pointer)
                                        : pick(step, Op::mapping_method, Op::bare_method,
                                               Op::mapping_method, Op::through_pointer);
  aim_at_target(action);
  const bool must_be_attached = action.op == Op::bare_method || action.op == Op::through_pointer;
  if (must_be_attached && !strand_->model().is_attached(action)) {
    Action enter = action;
    enter.op = Op::enter_object;
    enter.source = {};
    strand_->add(std::move(enter));
  }
  if (action.op == Op::mapper_and_pointer) made_present(action, action.source);
  define(action, action.source);
  action.source = fitted(action, action.source);
  strand_->add(std::move(action));
}

void StepWriter::add_object_data(const Step& step, Action action) {
  using enum Op;
  const unsigned references = strand_->model().references_to(action.object);
  action.source = {};
  if (step.kind == Kind::update_object) {
    action.op = update_struct;
    action.map = pick(step, Map::to, Map::from);
  } else if (step.kind == Kind::enter_object) {
    if (references >= kMostReferences) return;
    // The pointee alone would map only the pointer of a struct that is absent.
    action.op = pick(step, enter_object, enter_struct,
                     references != 0 ? enter_pointee : enter_struct, enter_mapper);
    if (action.op != enter_struct) aim_at_target(action);
  } else {
    action.target = strand_->model().aim_of(action.object);
    const bool fits = !action.target.empty() && fitted(action, action.target) == action.target;
    action.op =
        fits ? pick(step, exit_object, exit_struct, exit_pointee, exit_mapper) : exit_struct;
    if (action.op != exit_struct) define(action, action.target);
  }
  if (action.op == update_struct || action.op == enter_struct || action.op == exit_struct) {
    action.target = {};
  }
  strand_->add(std::move(action));
}

}  // namespace funnel::property::ordinary
