// Turns phases into race-free actions, and runs these on the model to learn what they must yield.
// After each wait it checks, and then overwrites, just the data that the wait must have settled.
#pragma once

#include <bitset>
#include <span>

#include "model.hpp"

namespace funnel::property {

class Scripter {
 public:
  explicit Scripter(unsigned devices) : devices_{devices} {}

  /// Data and mappings carry over from one phase to the next.
  Script script(const Phase& phase);

 private:
  using Places = std::bitset<Place::kCount>;

  /// The actions of one construct's body, or of one thread between barriers.
  struct Block {
    unsigned bank = 0;
    unsigned round = 0;
    /// Not in a final task, which defers nothing. Nor in a region of one thread: after a detached
    /// task there, libomp 19 fails an assertion in a later such region.
    bool may_detach = true;
    /// On a std::thread. libomp 19 crashes once such a thread has shared host tasks and exited.
    bool short_lived = false;
    /// libomp 19 may resume an untied task on top of a child that yields, and then wait for ever.
    /// It may also run one on a thread that must not start its tied descendants.
    bool in_untied_task = false;
    /// A detached task is outstanding, which only this thread can fulfil.
    bool must_not_block = false;
    Actions actions{};
    Places touched{};
    /// Written by a task that all earlier users precede.
    Places written{};
  };

  void add_steps(Block& block, std::span<const Step> steps);
  void add_computation(Block& block, const Step& step, Action action);
  void add_enter(Block& block, const Step& step, Action action);
  void add_exit(Block& block, const Step& step, Action action);
  void add_update(Block& block, const Step& step, Action action);
  void add_wait(Block& block, const Step& step, Action action);
  void add_relay(Block& block, const Step& step, const Action& action);
  void add_enclosure(Block& block, const Step& step, Action action, std::span<const Step> steps);
  void add_detached(Block& block, Action action, std::span<const Step> steps);

  void depend(Block& block, Action& action, Place place, Access access) const;
  void depend_on_all(Block& block, Action& action, const Places& places) const;
  /// The dependences of a map that moves data only if the buffer is absent.
  void depend_on_map(Block& block, Action& action, unsigned buffer, Access access) const;
  void emit(Block& block, Action action);
  void wait_for(Block& block, const Places& places);
  void check(Block& block, Place place);
  void check_and_overwrite(Block& block, const Places& places);

  unsigned devices_;
  Model model_;
  /// The places that are ordered by their second token at present.
  Places relayed_;
};

}  // namespace funnel::property
