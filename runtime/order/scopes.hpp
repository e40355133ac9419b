// What a thread keeps for each task that creates target tasks.
#pragma once

#include <compare>
#include <cstddef>
#include <map>
#include <memory>

#include "abi/llvm.hpp"
#include "order/dependence_table.hpp"
#include "order/token.hpp"
#include "schedule/extent.hpp"

namespace funnel::order {

/// A later task may inherit an ended one's scope. That can only add waits for work already queued.
struct Scope {
  DependenceTable table;
  /// What `taskwait` waits for.
  schedule::Extent children;
  std::shared_ptr<Burst> burst;
};

class Scopes {
 public:
  [[nodiscard]] bool empty() const { return scopes_.empty(); }

  /// The running task's; null if it has none. Valid until the next call of `open`.
  [[nodiscard]] Scope* find(abi::ThreadId thread) {
    return scopes_.empty() ? nullptr : find(key_of(thread));
  }

  [[nodiscard]] Scope& open(abi::ThreadId thread) {
    const Key key = key_of(thread);
    if (Scope* const scope = find(key)) return *scope;
    if (scopes_.size() >= sweep_at_) {
      std::erase_if(scopes_, [](const auto& entry) { return entry.second.children.has_retired(); });
      sweep_at_ = 32 + (2 * scopes_.size());
    }
    recent_ = &*scopes_.try_emplace(key).first;
    return recent_->second;
  }

 private:
  struct Key {
    abi::TaskId task;
    int level;

    auto operator<=>(const Key&) const = default;
  };

  [[nodiscard]] static Key key_of(abi::ThreadId thread) {
    return {abi::llvm.current_task(thread), abi::llvm.level()};
  }

  [[nodiscard]] Scope* find(Key key) {
    if (recent_ == nullptr || recent_->first != key) {
      const auto found = scopes_.find(key);
      if (found == scopes_.end()) return nullptr;
      recent_ = &*found;
    }
    return &recent_->second;
  }

  std::map<Key, Scope> scopes_;
  std::pair<const Key, Scope>* recent_ = nullptr;
  std::size_t sweep_at_ = 0;
};

}  // namespace funnel::order
