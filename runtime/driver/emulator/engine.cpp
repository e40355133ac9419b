#include "driver/emulator/engine.hpp"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "driver/emulator/fault_guard.hpp"
#include "driver/emulator/refusal.hpp"
#include "thread/state.hpp"

namespace funnel::emulator {
namespace {

constexpr std::size_t kWorkers = 4;
/// An operation that has run for this long no longer keeps others from starting.
constexpr std::chrono::microseconds kLongOperation{200};
/// glibc before 2.41 can lose a signal to a condition variable that has several waiters (its bug
/// 25847). So an idle worker looks for work this often by itself.
constexpr std::chrono::microseconds kLongestSleep{200'000};
constexpr std::size_t kBacklogBytes = std::size_t{32} << 20U;
/// Roughly what an operation and its parameters occupy.
constexpr std::size_t kOperationBytes = 512;

std::size_t bytes_held_by(const Operation& operation) {
  const auto* const copy = std::get_if<Copy>(operation.work.get());
  return kOperationBytes + (copy != nullptr && copy->staged ? copy->source.size() : 0);
}

bool is_copying(const Operation& operation) {
  const auto* const copy = std::get_if<Copy>(operation.work.get());
  return operation.state == Operation::State::kRunning && copy != nullptr && !copy->staged;
}

}  // namespace

Point Engine::submit(SharedWork work, std::span<const Point> predecessors) {
  if (work != nullptr && workers_.empty() && !stopping_) start_workers();
  auto operation = std::make_shared<Operation>();
  operation->work = std::move(work);
  operation->number = ++submitted_;
  backlog_ += bytes_held_by(*operation);
  for (const Point& predecessor : predecessors) {
    if (is_done(predecessor)) continue;
    predecessor->successors.push_back(operation);
    ++operation->unfinished_predecessors;
  }
  if (operation->unfinished_predecessors > 0) return operation;

  if (operation->work == nullptr) {
    finish(operation);
  } else {
    if (ready_.empty() && running_ == 0) hold_back();
    ready_.push(operation);
    call_worker();
  }
  return operation;
}

void Engine::wait(Lock& lock, Point point) {
  if (!is_done(point)) {
    point->awaited = true;
    // This thread adds no more choices, so there is no point in holding work back for it.
    held_until_ = {};
    call_worker();
    // A running copy may be using the caller's buffer, so even a fault waits for it.
    progress_.wait(
        lock, [&] { return is_done(point) || (fault_ != CUDA_SUCCESS && !is_copying(*point)); });
  }
  require(fault_ == CUDA_SUCCESS, fault_);
}

void Engine::wait_for_room(Lock& lock) {
  while (backlog_ > kBacklogBytes && fault_ == CUDA_SUCCESS) {
    producer_waits_ = true;
    progress_.wait(lock);
  }
  require(fault_ == CUDA_SUCCESS, fault_);
}

void Engine::record_fault(CUresult fault) {
  if (fault == CUDA_SUCCESS || fault_ != CUDA_SUCCESS) return;
  fault_ = fault;
  progress_.notify_all();
}

void Engine::stop() {
  Lock held = lock();
  if (std::exchange(stopping_, true)) return;
  std::vector<std::thread> workers = std::exchange(workers_, {});
  work_arrived_.notify_all();
  alarm_.notify_all();
  held.unlock();
  for (std::thread& worker : workers) worker.join();
  held.lock();
  for (Point& operation : std::exchange(awaiting_, {})) finish(std::move(operation));
  while (!ready_.empty()) finish(ready_.pop());
  stopping_ = false;
}

void Engine::start_workers() {
  const AsynchronousSignalsBlocked blocked;
  const InternalScope starting;
  while (workers_.size() < kWorkers) workers_.emplace_back([this] { serve(); });
}

void Engine::serve() {
  pthread_setname_np(pthread_self(), "funnel-emulator");
  const InternalScope running;
  const SignalStack signal_stack;
  Lock held = lock();
  while (!stopping_) {
    look_at_counters();
    if (ready_.empty()) {
      work_arrived_.wait_for(held, awaiting_.empty() ? kLongestSleep : kLongOperation);
      continue;
    }
    const auto now = Clock::now();
    const auto due =
        running_ > 0 ? std::max(held_until_, last_start_ + kLongOperation) : held_until_;
    if (now < due) {
      sleep_until(held, due);
    } else {
      last_start_ = now;
      run_next(held);
    }
  }
}

void Engine::sleep_until(Lock& lock, Clock::time_point due) {
  if (watching_) {
    work_arrived_.wait_for(lock, kLongestSleep);
    return;
  }
  watching_ = true;
  alarm_.wait_until(lock, due);
  watching_ = false;
}

void Engine::look_at_counters() {
  std::erase_if(awaiting_, [this](const Point& operation) {
    if (!std::get<Await>(*operation->work).is_over()) return false;
    finish(operation);
    return true;
  });
}

void Engine::run_next(Lock& lock) {
  Point operation = ready_.pop();
  const Work& work = *operation->work;
  if (std::holds_alternative<Await>(work)) {
    awaiting_.push_back(std::move(operation));
    // This worker may go on to a long kernel, so another must watch.
    work_arrived_.notify_all();
    return;
  }
  if (fault_ == CUDA_SUCCESS) {
    operation->state = Operation::State::kRunning;
    ++running_;
    call_worker();
    lock.unlock();
    const auto run = [&] { std::visit([&](const auto& kind) { kind(operation->site); }, work); };
    const auto& activity = operation->activity;
    if (activity) activity->begin = Clock::now();
    const CUresult fault = run_guarded(run);
    if (activity) {
      activity->end = Clock::now();
      sink(*activity);
    }
    lock.lock();
    --running_;
    record_fault(fault);
  }
  finish(std::move(operation));
}

void Engine::finish(Point operation) {
  bool awaited = false;
  finishing_.push_back(std::move(operation));
  while (!finishing_.empty()) {
    const Point finished = std::move(finishing_.back());
    finishing_.pop_back();
    backlog_ -= bytes_held_by(*finished);
    finished->work = nullptr;
    finished->state = Operation::State::kDone;
    awaited = awaited || finished->awaited;
    for (Point& successor : std::exchange(finished->successors, {})) {
      if (--successor->unfinished_predecessors > 0) continue;
      if (successor->work == nullptr) {
        finishing_.push_back(std::move(successor));
      } else {
        ready_.push(std::move(successor));
      }
    }
  }
  if (awaited) hold_back();
  const bool room = producer_waits_ && backlog_ <= kBacklogBytes / 2;
  if (room) producer_waits_ = false;
  if (awaited || room) progress_.notify_all();
}

void Engine::call_worker() {
  if (ready_.empty()) return;
  if (!watching_) {
    work_arrived_.notify_one();
  } else if (running_ == 0 && held_until_ <= Clock::now()) {
    alarm_.notify_one();
  }
}

void Engine::hold_back() { held_until_ = Clock::now() + ready_.draw_delay(); }

}  // namespace funnel::emulator
