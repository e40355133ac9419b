// Device work that a thread has queued while it is a team by itself.
#pragma once

#include <cstdint>
#include <vector>

#include "capture/chain.hpp"
#include "schedule/extent.hpp"

namespace funnel::order {

/// A thread that is alone has no other thread to run a token, and needs none. Its regions and
/// taskgroups nest on this one thread, so they form a stack. Each entry gathers the work that is
/// queued inside it, and the hook at its end waits for that.
///
/// Those that began before the thread's first construct have no entry. They end last, and wait for
/// all that is left.
class SerialNest {
 public:
  enum class Kind : std::uint8_t { region, taskgroup };

  void add(const capture::Chain& chain) { chain.add_to(stack_.back().work); }

  void begin(Kind kind, int level) { stack_.push_back({kind, level, {}}); }

  /// Returns the work to wait for.
  [[nodiscard]] schedule::Extent end(Kind kind, int level) {
    const Entry& top = stack_.back();
    if (stack_.size() == 1 || top.kind != kind || top.level != level) return take(0);
    schedule::Extent work = std::move(stack_.back().work);
    stack_.pop_back();
    return work;
  }

  /// The work that a barrier waits for.
  [[nodiscard]] schedule::Extent in_region() {
    std::size_t region = stack_.size() - 1;
    while (stack_[region].kind != Kind::region) --region;
    return take(region);
  }

 private:
  struct Entry {
    Kind kind;
    int level;
    schedule::Extent work;
  };

  [[nodiscard]] schedule::Extent take(std::size_t outermost) {
    schedule::Extent work;
    for (std::size_t i = outermost; i < stack_.size(); ++i) {
      work.add(stack_[i].work);
      stack_[i].work.clear();
    }
    return work;
  }

  std::vector<Entry> stack_{{Kind::region, 0, {}}};
};

}  // namespace funnel::order
