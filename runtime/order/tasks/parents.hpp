// What a thread keeps for each task that creates target tasks.
#pragma once

#include <compare>
#include <cstddef>
#include <map>
#include <memory>

#include "llvm/tasking.hpp"
#include "order/tasks/dependence_table.hpp"
#include "order/waits/token.hpp"
#include "schedule/extent.hpp"

namespace funnel::order {

/// libomp reuses the identities of tasks, so a later task may inherit an ended one's record. That
/// can only add waits for work which has already been queued.
struct Parent {
  DependenceTable table;
  /// What `taskwait` waits for.
  schedule::Extent children;
  /// The work of the token that new children join, if there is one.
  std::shared_ptr<TokenWork> token;
};

class Parents {
 public:
  /// The running task's record; null if it has none. It is valid until the next call of `open`.
  [[nodiscard]] Parent* find(llvm::ThreadId thread) {
    return parents_.empty() ? nullptr : find(key_of(thread));
  }

  /// The same, but makes the record if there is none.
  [[nodiscard]] Parent& open(llvm::ThreadId thread) {
    const Key key = key_of(thread);
    if (Parent* const parent = find(key)) return *parent;
    if (parents_.size() >= sweep_at_) {
      std::erase_if(parents_,
                    [](const auto& entry) { return entry.second.children.has_retired(); });
      sweep_at_ = 32 + (2 * parents_.size());
    }
    recent_ = &*parents_.try_emplace(key).first;
    return recent_->second;
  }

 private:
  /// The level tells apart nested serial regions, which share one identity.
  struct Key {
    llvm::TaskId task;
    int level;

    auto operator<=>(const Key&) const = default;
  };

  [[nodiscard]] static Key key_of(llvm::ThreadId thread) {
    return {llvm::running_task(thread), llvm::level()};
  }

  [[nodiscard]] Parent* find(Key key) {
    if (recent_ == nullptr || recent_->first != key) {
      const auto found = parents_.find(key);
      if (found == parents_.end()) return nullptr;
      recent_ = &*found;
    }
    return &recent_->second;
  }

  std::map<Key, Parent> parents_;
  std::pair<const Key, Parent>* recent_ = nullptr;
  std::size_t sweep_at_ = 0;
};

}  // namespace funnel::order
