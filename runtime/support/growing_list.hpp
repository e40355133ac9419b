// A list that any thread may add to and walk, without a lock.
#pragma once

#include <atomic>
#include <utility>

namespace funnel {

/// Its elements never move, and the newest comes first.
template <typename Element>
class GrowingList {
 public:
  ~GrowingList() { clear(); }

  template <typename... Arguments>
  Element& add(Arguments&&... arguments) {
    auto* const link = new Link{Element{std::forward<Arguments>(arguments)...}, first_};
    while (!first_.compare_exchange_weak(link->next, link)) {
    }
    return link->element;
  }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (Link* link = first_; link != nullptr; link = link->next) visit(link->element);
  }

  /// No other thread may be using the list.
  void clear() {
    for (const Link* link = first_.exchange(nullptr); link != nullptr;) {
      delete std::exchange(link, link->next);
    }
  }

 private:
  struct Link {
    Element element;
    Link* next;
  };

  std::atomic<Link*> first_ = nullptr;
};

}  // namespace funnel
