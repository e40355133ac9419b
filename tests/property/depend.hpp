// Puts an action's dependences on a directive, in each way that OpenMP can spell them.
#pragma once

#include <omp.h>

#include <array>
#include <utility>

#include "action.hpp"
#include "common/pragma.hpp"

namespace funnel::property {

/// The addresses that tasks depend on. The last is only ever read, and pads clauses of fixed
/// length.
inline char tokens[kTokens + 1];

inline int length(const Action& action, Access access) {
  return static_cast<int>(action.dependences[access].size());
}

inline char* token(const Action& action, Access access, int index) {
  if (index >= length(action, access)) return &tokens[kTokens];
  return &tokens[action.dependences[access][static_cast<std::size_t>(index)]];
}

/// Plain clauses hold one or two items of type `inout`, and up to two of type `in`.
inline Spelling spelling_of(const Action& action) {
  const bool fits = length(action, Access::inout) != 0 && length(action, Access::out) == 0;
  return action.spelling == Spelling::plain && !fits ? Spelling::iterators : action.spelling;
}

class DependObjects {
 public:
  static constexpr int kCount = 4;

  explicit DependObjects(const Action& action) {
    std::size_t used = 0;
    for (const Access access : {inout, out, mutexinoutset, inoutset, in}) {
      for (int i = 0; i < length(action, access); ++i) {
        objects_.at(used++) = make(token(action, access, i), access);
      }
    }
    while (used < objects_.size()) objects_[used++] = make(&tokens[kTokens], in);
  }
  DependObjects(const DependObjects&) = delete;
  DependObjects& operator=(const DependObjects&) = delete;

  ~DependObjects() {
    for (omp_depend_t object : objects_) {
#pragma omp depobj(object) destroy
    }
  }

  omp_depend_t* data() { return objects_.data(); }

 private:
  static omp_depend_t make(char* address, Access access) {
    omp_depend_t object{};
#pragma omp depobj(object) depend(inout : *address)
    if (access == Access::in) {  // NOLINT(bugprone-branch-clone): the clauses differ
#pragma omp depobj(object) update(in)
    } else if (access == Access::out) {
#pragma omp depobj(object) update(out)
    } else if (access == Access::inoutset) {
#pragma omp depobj(object) update(inoutset)
    } else if (access == Access::mutexinoutset) {
#pragma omp depobj(object) update(mutexinoutset)
    }
    return object;
  }

  std::array<omp_depend_t, kCount> objects_{};
};

}  // namespace funnel::property

// These expect a variable `action`. The statement under the directive is their last argument.
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FUNNEL_EACH(type)                                                                          \
  depend(iterator(int item = 0 : length(action, Access::type)),                                    \
         type : *token(action, Access::type, item))
#define FUNNEL_ITERATORS                                                                           \
  FUNNEL_EACH(in) FUNNEL_EACH(out) FUNNEL_EACH(inout) FUNNEL_EACH(inoutset)                        \
  FUNNEL_EACH(mutexinoutset)
#define FUNNEL_PLAIN                                                                               \
  depend(inout : *token(action, Access::inout, 0),                                                 \
                 *token(action, Access::inout, length(action, Access::inout) - 1))                 \
  depend(in : *token(action, Access::in, 0), *token(action, Access::in, 1))

/// With iterators, and as a blocking construct. `directive` is in parentheses.
#define FUNNEL_TWO_WAYS(directive, deferred, undeferred, ...)                                      \
  if (action.spelling == Spelling::blocking) {                                                     \
    FUNNEL_OMP(FUNNEL_UNWRAP directive undeferred FUNNEL_ITERATORS) __VA_ARGS__                    \
  } else {                                                                                         \
    FUNNEL_OMP(FUNNEL_UNWRAP directive deferred FUNNEL_ITERATORS) __VA_ARGS__                      \
  }

#define FUNNEL_EVERY_WAY(directive, deferred, undeferred, ...)                                     \
  if (spelling_of(action) == Spelling::plain) {                                                    \
    FUNNEL_OMP(FUNNEL_UNWRAP directive deferred FUNNEL_PLAIN) __VA_ARGS__                          \
  } else if (action.spelling == Spelling::objects) {                                               \
    DependObjects objects{action};                                                                 \
    omp_depend_t* const list = objects.data();                                                     \
    FUNNEL_OMP(FUNNEL_UNWRAP directive deferred                                                    \
               depend(depobj : list[0], list[1], list[2], list[3])) __VA_ARGS__                    \
  } else if (action.spelling == Spelling::all_memory) {                                            \
    FUNNEL_OMP(FUNNEL_UNWRAP directive deferred depend(inout : omp_all_memory)) __VA_ARGS__        \
  } else FUNNEL_TWO_WAYS(directive, deferred, undeferred, __VA_ARGS__)

#define FUNNEL_TARGET_TWO_WAYS(directive, ...)                                                     \
  FUNNEL_TWO_WAYS(directive, device(device) nowait, device(device), __VA_ARGS__)
#define FUNNEL_TARGET_EVERY_WAY(directive, ...)                                                    \
  FUNNEL_EVERY_WAY(directive, device(device) nowait, device(device), __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
