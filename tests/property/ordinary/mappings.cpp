// The data constructs on arrays.
#include "constructs.hpp"
#include "directives.hpp"
#include "memory.hpp"

namespace funnel::property::ordinary {
namespace {

// NOLINTBEGIN(bugprone-branch-clone,bugprone-macro-parentheses): neither check knows directives
// clang-format off

#define FUNNEL_SECTION words[first : count]

void map_one(const Action& action) {
  FUNNEL_OPERANDS;
#define FUNNEL_CASE(name, construct, ...)                                                          \
  case Map::name:                                                                                  \
    FUNNEL_EITHER_WAY((target construct data map(__VA_ARGS__ : FUNNEL_SECTION)), ) break;
  switch (action.map) {
    FUNNEL_CASE(to, enter, to)
    FUNNEL_CASE(always_to, enter, always, to)
    FUNNEL_CASE(alloc, enter, alloc)
    FUNNEL_CASE(from, exit, from)
    FUNNEL_CASE(always_from, exit, always, from)
    FUNNEL_CASE(release, exit, release)
    FUNNEL_CASE(remove, exit, delete)
    default: fail("enter and exit data cannot have this map type", action);
  }
#undef FUNNEL_CASE
}

void map_both(const Action& action) {
  FUNNEL_OPERANDS;
#define FUNNEL_CASE(name, construct, of_source)                                                    \
  case Map::name: {                                                                                \
    FUNNEL_BLOCKING(                                                                               \
        (target construct data map(name : FUNNEL_SECTION) map(of_source : source[ : size])))       \
  } break;
  switch (action.map) {
    FUNNEL_CASE(to, enter, to)
    FUNNEL_CASE(alloc, enter, to)
    FUNNEL_CASE(from, exit, release)
    FUNNEL_CASE(release, exit, release)
    default: fail("a construct with two sections cannot have this map type", action);
  }
#undef FUNNEL_CASE
}

void update(const Action& action) {
  FUNNEL_OPERANDS;
  if (action.map == Map::to) {
    FUNNEL_EITHER_WAY((target update to(FUNNEL_SECTION)), )
  } else {
    FUNNEL_EITHER_WAY((target update from(FUNNEL_SECTION)), )
  }
}

}  // namespace

void run_in_data_region(const Action& action, const std::function<void()>& body) {
  FUNNEL_OPERANDS;
#define FUNNEL_CASE(name, ...)                                                                     \
  case Map::name:                                                                                  \
    FUNNEL_BLOCKING((target data map(__VA_ARGS__ : FUNNEL_SECTION) map(to : source[ : size])),     \
                    body();)                                                                       \
    break;
  switch (action.map) {
    FUNNEL_CASE(tofrom, tofrom)
    FUNNEL_CASE(always_tofrom, always, tofrom)
    FUNNEL_CASE(to, to)
    FUNNEL_CASE(from, from)
    FUNNEL_CASE(alloc, alloc)
    default: fail("a data region cannot have this map type", action);
  }
#undef FUNNEL_CASE
}

#undef FUNNEL_SECTION

// clang-format on
// NOLINTEND(bugprone-branch-clone,bugprone-macro-parentheses)

void move_data(const Action& action) {
  if (action.op == Op::update) {
    update(action);
  } else if (action.source.empty()) {
    map_one(action);
  } else {
    map_both(action);
  }
}

}  // namespace funnel::property::ordinary
