// Sequential execution: what each action does to the host's and the devices' data.
#pragma once

#include <array>
#include <vector>

#include "action.hpp"

namespace funnel::property {

enum class Residence { absent, mapped, viewed, associated };

class Model {
 public:
  Model();

  [[nodiscard]] Residence residence(unsigned device, unsigned buffer) const {
    return copies_[Place::on(device, buffer).index].residence;
  }
  [[nodiscard]] bool is_present(unsigned device, unsigned buffer) const {
    return residence(device, buffer) != Residence::absent;
  }

  /// Also fills in what the action expects.
  void execute(Action& action);

 private:
  struct Copy {
    std::vector<Word> words;
    /// The member of the buffer's view.
    Word turns = 0;
    Residence residence = Residence::absent;
  };

  Copy& on_host(unsigned buffer) { return copies_[Place::on_host(buffer).index]; }
  Copy& on(unsigned device, unsigned buffer) { return copies_[Place::on(device, buffer).index]; }
  /// The copy that a target region with a map of the buffer works on, in effect.
  Copy& seen_by(unsigned device, unsigned buffer) {
    return is_present(device, buffer) ? on(device, buffer) : on_host(buffer);
  }

  void compute(const Action& action);
  void move(const Action& action);

  std::array<Copy, Place::kCount> copies_;
};

}  // namespace funnel::property
