// The constructs on structs with attached pointers: through `this`, a pointer or a mapper.
#include "constructs.hpp"
#include "directives.hpp"
#include "memory.hpp"

namespace funnel::property::ordinary {
namespace {

// clang-format off
/// `member` is what comes before the name of a member.
#define FUNNEL_ADVANCE(member)                                                                     \
  for (unsigned i = 0; i < count; ++i) {                                                           \
    if (i == 0) member turns = blend(member turns, 0, value);                                      \
    member data[i] = blend(member data[i], source[i % size], value + member weight);               \
  }

// NOLINTBEGIN(bugprone-branch-clone): the branches differ in their directives

struct Field {
  void advance_with_maps(const Action& action) {
    FUNNEL_OPERANDS;
    FUNNEL_EITHER_WAY(
        (FUNNEL_KERNEL map(tofrom : weight, data[ : count], turns) map(to : source[ : size])),
        FUNNEL_ADVANCE())
  }

  void advance(const Action& action) {
    FUNNEL_OPERANDS;
    FUNNEL_EITHER_WAY((FUNNEL_KERNEL map(to : source[ : size])), FUNNEL_ADVANCE())
  }

  void enter(const Action& action) {
    FUNNEL_BLOCKING((target enter data map(to : this[ : 1]) map(to : data[ : action.target.count])))
  }

  void exit(const Action& action) {
    FUNNEL_BLOCKING(
        (target exit data map(from : data[ : action.target.count]) map(from : this[ : 1])))
  }

  /// The host changes it after every construct.
  Word weight;
  Word* data;
  /// Every kernel changes it.
  Word turns;
  /// For the mapper. It is set before each construct that has one.
  unsigned length;
};
#pragma omp declare mapper(whole : Field field) map(field, field.data[ : field.length])

// NOLINTEND(bugprone-branch-clone)

std::array<std::array<Field, kObjects>, kBanks> fields;

// No clause names the pointer, so the kernel relies on an earlier attachment.
void through_pointer(const Action& action, Field* field) {
  FUNNEL_OPERANDS;
  FUNNEL_BLOCKING((FUNNEL_KERNEL map(to : source[ : size])), FUNNEL_ADVANCE(field->))
}

void with_mapper(const Action& action, Field& field) {
  FUNNEL_OPERANDS;
  field.length = count;
  if (action.op == Op::enter_mapper) {
    FUNNEL_BLOCKING((target enter data map(mapper(whole), to : field)))
  } else if (action.op == Op::exit_mapper) {
    FUNNEL_BLOCKING((target exit data map(mapper(whole), from : field)))
  } else if (action.op == Op::mapper_and_pointer) {
    FUNNEL_BLOCKING((FUNNEL_KERNEL map(mapper(whole), tofrom : field)), FUNNEL_ADVANCE(field.))
  } else {
    FUNNEL_BLOCKING((FUNNEL_KERNEL map(mapper(whole), tofrom : field) map(to : source[ : size])),
                    FUNNEL_ADVANCE(field.))
  }
}

#undef FUNNEL_ADVANCE

// Clang 19 counts a reference to the struct along with its pointee, and the model does so too.
#if __clang_major__ >= 22
#define FUNNEL_WITH_STRUCT(type) map(type : field)
#else
#define FUNNEL_WITH_STRUCT(type)
#endif

void move_part(const Action& action, Field& field) {
  [[maybe_unused]] const unsigned count = action.target.count;
  if (action.op == Op::enter_struct) {  // NOLINT(bugprone-branch-clone): the directives differ
    FUNNEL_BLOCKING((target enter data map(to : field)))
  } else if (action.op == Op::enter_pointee) {
    FUNNEL_BLOCKING((target enter data map(to : field.data[ : count]) FUNNEL_WITH_STRUCT(to)))
  } else if (action.op == Op::exit_struct) {
    FUNNEL_BLOCKING((target exit data map(from : field)))
  } else if (action.op == Op::exit_pointee) {
    FUNNEL_BLOCKING((target exit data map(from : field.data[ : count]) FUNNEL_WITH_STRUCT(release)))
  } else if (action.map == Map::to) {
    FUNNEL_BLOCKING((target update to(field)))
  } else {
    FUNNEL_BLOCKING((target update from(field)))
  }
}
// clang-format on

bool is_in_arrays(const Action& action, const Word* pointer) {
  for (unsigned array = 0; array < kArrays; ++array) {
    const auto words = on_host(action, Section::whole(array));
    if (pointer >= &words.front() && pointer <= &words.back()) return true;
  }
  return false;
}

void check_and_change(const Action& action, Field& field) {
  Word* const aim = action.target.empty() ? nullptr : on_host(action, action.target).data();
  if (action.pointer_may_be_stale && is_in_arrays(action, field.data)) field.data = aim;
  require(field.data == aim, "an object's host pointer has changed", action);
  require(digest({{field.weight, field.turns}}, 0) == action.expected,
          "the host's copy of an object is wrong", action);
  field.weight = blend(field.weight, 0, action.value);
}

}  // namespace

void use_object(const Action& action) {
  Field& field = fields[action.bank][action.object];
  // clang-format off
  switch (action.op) {
    case Op::mapping_method:  field.advance_with_maps(action); break;
    case Op::bare_method:     field.advance(action); break;
    case Op::through_pointer: through_pointer(action, &field); break;
    case Op::enter_object:    field.enter(action); break;
    case Op::exit_object:     field.exit(action); break;
    case Op::mapper_and_pointer:
    case Op::mapper:
    case Op::enter_mapper:
    case Op::exit_mapper:     with_mapper(action, field); break;
    case Op::aim:             field.data = on_host(action, action.target).data(); break;
    case Op::check_object:    check_and_change(action, field); break;
    default:                  move_part(action, field);
  }
  // clang-format on
}

}  // namespace funnel::property::ordinary
