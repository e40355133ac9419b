// The memory of a target task, which libomp never sees.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "capture/plans/handwritten.hpp"
#include "llvm/layouts.hpp"

namespace funnel::order {

/// Clang's code fills in the task between allocating and submitting it. The private variables are
/// C++ objects, so the memory never moves.
class TargetTask {
 public:
  void reset(llvm::TaskFlags flags, std::size_t size, std::size_t shareds_size,
             llvm::TaskRoutine routine, llvm::DeviceNumber device) {
    const std::size_t lines = lines_for(size) + lines_for(shareds_size);
    if (memory_.size() < lines) memory_.resize(lines);
    // libomptarget's asynchronous routines ask for less than the header that clang uses.
    size_ = std::max(size, sizeof(llvm::Task));
    flags_ = flags;
    device_ = device;
    auto* const shareds = reinterpret_cast<std::byte*>(memory_.data() + lines_for(size));
    *task() = {};
    task()->shareds = shareds_size != 0 ? shareds : nullptr;
    task()->routine = routine;
  }

  [[nodiscard]] llvm::Task* task() { return reinterpret_cast<llvm::Task*>(memory_.data()); }
  [[nodiscard]] llvm::DeviceNumber device() const { return device_; }
  [[nodiscard]] llvm::TaskFlags flags() const { return flags_; }
  [[nodiscard]] bool has_destructors() const { return has(flags_, llvm::TaskFlags::destructors); }

  [[nodiscard]] std::span<std::byte> privates() {
    return std::as_writable_bytes(std::span{memory_}).first(size_).subspan(sizeof(llvm::Task));
  }

  /// Filled in for the task of a handwritten kernel, whose `shareds` then point to this object.
  capture::HandwrittenCall handwritten;

  void destroy_privates(llvm::ThreadId thread) {
    handwritten.operands.clear();
    if (has_destructors()) task()->destructors(thread, task());
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  [[nodiscard]] static std::size_t lines_for(std::size_t size) {
    return (size + sizeof(Line) - 1) / sizeof(Line);
  }

  std::vector<Line> memory_;
  std::size_t size_ = 0;
  llvm::TaskFlags flags_{};
  llvm::DeviceNumber device_ = llvm::kDefaultDevice;
};

/// One thread's tasks that are allocated but not submitted. A copy constructor that runs between
/// the two may create tasks of its own, so they form a stack.
class TargetTasks {
 public:
  [[nodiscard]] TargetTask& push() {
    if (!spare_) spare_ = std::make_unique<TargetTask>();
    return *pending_.emplace_back(std::move(spare_));
  }

  [[nodiscard]] bool is_pending(const llvm::Task* task) const {
    return !pending_.empty() && pending_.back()->task() == task;
  }

  [[nodiscard]] std::unique_ptr<TargetTask> pop() {
    auto task = std::move(pending_.back());
    pending_.pop_back();
    return task;
  }

  void recycle(std::unique_ptr<TargetTask> task) { spare_ = std::move(task); }

 private:
  std::vector<std::unique_ptr<TargetTask>> pending_;
  std::unique_ptr<TargetTask> spare_;
};

}  // namespace funnel::order
