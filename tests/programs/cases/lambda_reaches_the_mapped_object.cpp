// In a lambda that a kernel gets, a captured `this` points to the device's copy of the object, and
// `[*this]` keeps its own copy. Copying the lambda back leaves the host's pointers as they were.
//
// Path: slow_path_tasks == 8, plan_hits >= 90
#include <initializer_list>

#include "case.hpp"

namespace {

constexpr int kRounds = 4;

enum class Way : char { mapped, copied_back, firstprivate, nowait, present };

template <typename Body>
long on_device(Way way, Body& body) {
  long result = 0;
  // NOLINTNEXTLINE(bugprone-branch-clone): their clauses differ.
  if (way == Way::mapped) {
#pragma omp target map(to : body) map(from : result)
    result = body();
  } else if (way == Way::copied_back) {
#pragma omp target map(tofrom : body) map(from : result)
    result = body();
  } else if (way == Way::firstprivate) {
#pragma omp target map(from : result)
    result = body();
  } else if (way == Way::nowait) {
#pragma omp target nowait map(to : body) map(from : result)
    result = body();
#pragma omp taskwait
  } else {
#pragma omp target data map(tofrom : body)
#pragma omp target map(to : body) map(from : result)
    result = body();
  }
  return result;
}

/// It is smaller than a pointer, so the next capture lies where `this` would end.
struct Small {
  int value;

  void check(Way way) {
    const int more = 2 * value;
    auto copy = [*this, more] { return value + more; };
    expect("small [*this]", on_device(way, copy), 3L * value);
  }
};

/// On the device `value` is `there`, and on the host it is -1.
struct Counter {
  long first;
  long value;

  void check(Way way, long there) {
    auto pointer = [this] { return value; };
    expect("[this]", on_device(way, pointer), there);
    expect("[this] on the host afterwards", pointer(), -1);

    long extra = 100;
#pragma omp target data map(to : extra)
    {
      extra = 0;
      auto all = [&] { return [&] { return value + extra; }(); };
      expect("[&]", on_device(way, all), there + 100);
      expect("[&] on the host afterwards", all(), -1);
    }

    auto copy = [*this]() mutable { return ++first + value; };
    expect("[*this]", on_device(way, copy), first);
    const bool came_back = way == Way::copied_back || way == Way::present;
    expect("[*this] on the host afterwards", copy(), first + (came_back ? 1 : 0));
  }

  void check_nested(long there) {
    const auto inner = [this] { return value; };
    const auto outer = [&inner] { return inner() + 1; };
    long result = 0;
#pragma omp target map(from : result)
    result = outer();
    expect("a lambda that refers to another", result, there + 1);
  }

  auto reader() {
    return [this] { return value; };
  }
};

/// The task runs after the lambda that it was given has been replaced.
void check_behind_host_task(Counter& counter, Counter& other, long there) {
  long result = 0, nested = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_event_handle_t ready;
#pragma omp task detach(ready) depend(out : result)
    {
    }
    auto body = counter.reader();
#pragma omp target nowait depend(inout : result) firstprivate(body) map(from : result)
    result = body();
    const auto outer = [&body] { return body() + 1; };
#pragma omp target nowait depend(in : result) map(from : nested)
    nested = outer();
    *reinterpret_cast<Counter* volatile*>(&body) = &other;
    omp_fulfill_event(ready);
#pragma omp taskwait
  }
  expect("behind a host task", result, there);
  expect("nested, behind a host task", nested, there + 1);
}

}  // namespace

int main() {
  Counter counters[kRounds];
  for (int round = 0; round < kRounds; ++round) {
    Counter& counter = counters[round];
    Counter other{0, -2};
    const long there = 42 + round;
    counter = {7, there};
    // In half of the rounds only a member that is not the first is mapped.
#pragma omp target data map(to : counter) if (round % 2 == 0)
#pragma omp target data map(to : counter.value)
    {
      counter.value = -1;
      for (const Way way :
           {Way::mapped, Way::copied_back, Way::firstprivate, Way::nowait, Way::present}) {
        for (int again = 0; again < 2; ++again) {
          counter.check(way, there);
          Small{round + 1}.check(way);
        }
      }
      counter.check_nested(there);
      check_behind_host_task(counter, other, there);
    }
  }
}
