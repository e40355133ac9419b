// The kernels on arrays, scalars and firstprivates.
#include <omp.h>

#include <algorithm>

#include "constructs.hpp"
#include "directives.hpp"
#include "memory.hpp"

namespace funnel::property::ordinary {
namespace {

#define FUNNEL_BLEND(value) \
  for (unsigned i = 0; i < count; ++i) target[i] = blend(target[i], source[i % size], value);

/// The compiler may not leave these writes out, though nothing reads them.
void scribble_on(std::span<Word> words) {
  for (volatile Word& word : words) word = 0;
}

// NOLINTBEGIN(bugprone-branch-clone): the branches differ in their directives
// clang-format off

void resident(const Action& action) {
  FUNNEL_OPERANDS;
  FUNNEL_EITHER_WAY((FUNNEL_KERNEL), FUNNEL_BLEND(value))
}

// The kernel's pointer lies before the mapped section, unless that starts with the array.
void through_base(const Action& action) {
  FUNNEL_OPERANDS;
  FUNNEL_BLOCKING((FUNNEL_KERNEL), for (unsigned i = 0; i < count; ++i) {
    words[first + i] = blend(words[first + i], source[i % size], value);
  })
}

void fill(const Action& action) {
  FUNNEL_OPERANDS;
  FUNNEL_EITHER_WAY((FUNNEL_KERNEL),
                    for (unsigned i = 0; i < count; ++i) target[i] = term(i, value);)
}

void serial(const Action& action) {
  FUNNEL_OPERANDS;
  FUNNEL_BLOCKING((target), *target = churn(*target + source[size - 1], value);)
}

void mapped(const Action& action) {
  FUNNEL_OPERANDS;
#define FUNNEL_UPDATE blend(words[first + i], source[i % size], value)
#define FUNNEL_ASSIGN term(source[i % size], value)
#define FUNNEL_CASE(name, result, ...)                                                             \
  case Map::name:                                                                                  \
    FUNNEL_EITHER_WAY(                                                                             \
        (FUNNEL_KERNEL map(__VA_ARGS__ : words[first : count]) map(to : source[ : size])),         \
        for (unsigned i = 0; i < count; ++i) words[first + i] = result;)                           \
    break;
  switch (action.map) {
    FUNNEL_CASE(tofrom, FUNNEL_UPDATE, tofrom)
    FUNNEL_CASE(present_tofrom, FUNNEL_UPDATE, present, tofrom)
    FUNNEL_CASE(always_tofrom, FUNNEL_UPDATE, always, tofrom)
    FUNNEL_CASE(to, FUNNEL_UPDATE, to)
    FUNNEL_CASE(always_to, FUNNEL_UPDATE, always, to)
    FUNNEL_CASE(from, FUNNEL_ASSIGN, from)
    FUNNEL_CASE(always_from, FUNNEL_ASSIGN, always, from)
    FUNNEL_CASE(alloc, FUNNEL_ASSIGN, alloc)
    default: fail("a kernel cannot have this map type", action);
  }
#undef FUNNEL_CASE
#undef FUNNEL_ASSIGN
#undef FUNNEL_UPDATE
}

void with_table(const Action& action) {
  FUNNEL_OPERANDS;
  Word weights[kTableSize];
  for (unsigned i = 0; i < kTableSize; ++i) weights[i] = term(i, value);
  FUNNEL_BLOCKING(
      (FUNNEL_KERNEL map(tofrom : target[ : count]) map(to : source[ : size], weights)),
      FUNNEL_BLEND(weights[i % kTableSize]))
  scribble_on(weights);
}

void with_parameters(const Action& action) {
  FUNNEL_OPERANDS;
  struct Parameters { Word weights[kTableSize]; } parameters{};
  for (unsigned i = 0; i < kTableSize; ++i) parameters.weights[i] = term(i, value);
  FUNNEL_EITHER_WAY(
      (FUNNEL_KERNEL map(tofrom : target[ : count]) map(to : source[ : size])
       firstprivate(parameters)),
      FUNNEL_BLEND(parameters.weights[i % kTableSize]))
  scribble_on(parameters.weights);
}

// The reduction's variable is a word of an array, so it is sometimes present and sometimes not.
void accumulate(const Action& action) {
  FUNNEL_OPERANDS;
  Word& total = *target;
  FUNNEL_EITHER_WAY(
      (FUNNEL_KERNEL reduction(+ : total) map(tofrom : total) map(to : source[ : size])),
      for (unsigned i = 0; i < size; ++i) total += term(source[i], value);)
}

// clang-format on
// NOLINTEND(bugprone-branch-clone)

void sum(const Action& action) {
  FUNNEL_OPERANDS;
  Word total = value;
  Word most = 0;
#pragma omp target teams distribute parallel for device(action.device) reduction(+ : total) \
    reduction(max : most)
  for (unsigned i = 0; i < size; ++i) {
    total += term(source[i], value);
    most = std::max(most, source[i]);
  }
  require(digest({{total, most}}, 0) == action.expected, "a reduction is wrong", action);
}

void scalar_tofrom(const Action& action) {
  FUNNEL_OPERANDS;
  Word carry = value;
#pragma omp target device(action.device) map(tofrom : carry)
  carry = *target = blend(*target, source[size - 1], carry);
  require(carry == action.expected, "a scalar mapped tofrom is wrong", action);
}

void scalar_from(const Action& action) {
  FUNNEL_OPERANDS;
  Word result = 0;
#pragma omp target device(action.device) map(from : result)
  result = term(source[0], source[size - 1]);
  require(result == action.expected, "a scalar mapped from is wrong", action);
}

// The closure holds device addresses, and goes to the kernel as it is.
void view_closure(const Action& action) {
  struct View {
    Word* words;
    unsigned size;
  };
  const auto view_of = [&](Section section) {
    return View{taken_address(action, action.device, section.array).of(section), section.count};
  };
  const View to = view_of(action.target);
  const View from = view_of(action.source);
  const Word value = action.value;
  const unsigned count = to.size;
  auto body = [=](unsigned i) {
    to.words[i] = blend(to.words[i], from.words[i % from.size], value);
  };
#pragma omp target teams distribute parallel for device(action.device) firstprivate(body)
  for (unsigned i = 0; i < count; ++i) body(i);
}

// The closure holds host pointers, which the runtime translates in the device's copy of it.
void pointer_closure(const Action& action) {
  Word* target = on_host(action, action.target).data();
  Word* source = on_host(action, action.source).data();
  const unsigned count = action.target.count;
  const unsigned size = action.source.count;
  const Word value = action.value;
  auto body = [=](unsigned i) { target[i] = blend(target[i], source[i % size], value); };
#pragma omp target teams distribute parallel for device(action.device)
  for (unsigned i = 0; i < count; ++i) body(i);
}

void device_pointers(const Action& action) {
  Word* target = on_host(action, action.target).data();
  const Word* source = on_host(action, action.source).data();
  const unsigned count = action.target.count;
  const unsigned size = action.source.count;
  const Word value = action.value;
#pragma omp target data device(action.device) use_device_ptr(target, source)
#pragma omp target teams distribute parallel for device(action.device) is_device_ptr(target, source)
  FUNNEL_BLEND(value)
}

// The memory is freed straight after its last kernel, and the next allocation may get it again.
void detour(const Action& action) {
  FUNNEL_OPERANDS;
  const auto device = static_cast<int>(action.device);
  auto* const inputs = static_cast<Word*>(omp_target_alloc(count * sizeof(Word), device));
  require(inputs != nullptr, "omp_target_alloc failed", action);
#pragma omp target teams distribute parallel for device(device) is_device_ptr(inputs)
  for (unsigned i = 0; i < count; ++i) inputs[i] = source[i % size];
#pragma omp target teams distribute parallel for device(device) is_device_ptr(inputs)
  for (unsigned i = 0; i < count; ++i) target[i] = blend(target[i], inputs[i], value);
  omp_target_free(inputs, device);
}

#undef FUNNEL_BLEND

}  // namespace

void launch_kernel(const Action& action) {
  // clang-format off
  switch (action.op) {
    case Op::resident:        resident(action); break;
    case Op::through_base:    through_base(action); break;
    case Op::fill:            fill(action); break;
    case Op::serial:          serial(action); break;
    case Op::view_closure:    view_closure(action); break;
    case Op::pointer_closure: pointer_closure(action); break;
    case Op::device_pointers: device_pointers(action); break;
    case Op::detour:          detour(action); break;
    case Op::scalar_tofrom:   scalar_tofrom(action); break;
    case Op::scalar_from:     scalar_from(action); break;
    case Op::sum:             sum(action); break;
    case Op::mapped:          mapped(action); break;
    case Op::table:           with_table(action); break;
    case Op::parameters:      with_parameters(action); break;
    default:                  accumulate(action);
  }
  // clang-format on
}

}  // namespace funnel::property::ordinary
