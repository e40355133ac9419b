// Turns steps into actions. Before each, it adds what makes it valid in the model's present state.
#pragma once

#include <span>

#include "program.hpp"
#include "strand.hpp"

namespace funnel::property::ordinary {

class StepWriter {
 public:
  StepWriter(Strand& strand, unsigned devices) : strand_{&strand}, devices_{devices} {}

  void add_round(std::span<const Step> steps, unsigned round);

  /// Adds `count` blocking kernels that write the target which the step has in that round.
  void add_burst(const Step& step, unsigned round, unsigned count);

  /// Checks every array, on the host and where it is present.
  void check_everything();

  /// Gives up one reference at a time, so that a wrong count shows as a copy at the wrong time.
  void unmap_everything();

 private:
  [[nodiscard]] const Mapping* mapping_of(const Action& action, Section section) const {
    return strand_->model().mapping(action.device, section.array);
  }
  /// The nearest section that is either absent or within the array's mapping.
  [[nodiscard]] Section fitted(const Action& action, Section section) const;

  // These add actions with the device, the value and the deferral of `action`.
  void add_on(const Action& action, Op op, Section target, Map map = Map::tofrom);
  void define(const Action& action, Section section);
  Section made_present(const Action& action, Section section);
  [[nodiscard]] Section with_address(const Action& action, Section section);
  void unmap(const Action& action, unsigned array);

  void add_step(const Step& step, const Action& action);
  void add_kernel(const Step& step, Action action);
  void add_resident(Action action, Op op);
  void add_mapping_kernel(Action action, Op op, Map map);
  void add_enter(const Step& step, Action action);
  void add_exit(const Step& step, Action action);
  void add_copy(const Step& step, Action action);
  void add_presence(const Action& action, Op op, unsigned array);
  void add_enclosure(const Step& step, Action action, std::span<const Step> steps, unsigned round);
  void add_region(const Step& step, Action action, std::span<const Step> steps, unsigned round);

  void aim_at_target(Action& action);
  void add_object_kernel(const Step& step, Action action);
  void add_object_data(const Step& step, Action action);

  Strand* strand_;
  unsigned devices_;
};

}  // namespace funnel::property::ordinary
