#include "constructs.hpp"

#include <funnel/funnel.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "depend.hpp"

namespace funnel::property {
namespace {

struct View {
  Word* words;
  unsigned size;
  Word turns;
};
#pragma omp declare mapper(whole : View view) map(view, view.words[ : view.size])

struct Buffer {
  Word* words;
  View view;
  /// For omp_target_associate_ptr.
  std::array<void*, kMostDevices> device_memory;
};

std::array<Buffer, kBuffers> buffers;

int device_of(const Action& action) { return static_cast<int>(action.device); }

void require(bool holds, const char* what, const Action& action) {
  if (!holds) fail(what, action);
}

void combine(Word& word, Word input, Word value, Access access) {
  if (access == Access::inoutset) {
#pragma omp atomic
    word += term(input, value);
  } else if (access == Access::mutexinoutset) {
    word += term(input, value);
  } else {
    word = blend(word, input, value);
  }
}

// clang-format off
/// Plain variables, which constructs capture by value.
#define FUNNEL_OPERANDS                                                                            \
  [[maybe_unused]] Word* const target = buffers[action.target].words + action.offset;              \
  [[maybe_unused]] const Word* const source = buffers[action.source].words;                        \
  [[maybe_unused]] const unsigned count = action.count, size = size_of(action.source);             \
  [[maybe_unused]] const Word value = action.value;                                                \
  [[maybe_unused]] const Access access = action.access;                                            \
  [[maybe_unused]] const int device = device_of(action)

#define FUNNEL_LOOP                                                                                \
  for (unsigned i = 0; i < count; ++i) combine(target[i], source[i % size], value, access);
#define FUNNEL_MAPS map(tofrom : target[ : count]) map(to : source[ : size])
// clang-format on

// NOLINTBEGIN(bugprone-branch-clone): the branches differ in their directives

void resident(const Action& action) {
  FUNNEL_OPERANDS;
  FUNNEL_TARGET_EVERY_WAY((FUNNEL_KERNEL), FUNNEL_LOOP)
}

void mapped(const Action& action) {
  FUNNEL_OPERANDS;
  FUNNEL_TARGET_EVERY_WAY((FUNNEL_KERNEL FUNNEL_MAPS), FUNNEL_LOOP)
}

void always(const Action& action) {
  FUNNEL_OPERANDS;
  // clang-format off
  FUNNEL_TARGET_TWO_WAYS(
      (FUNNEL_KERNEL map(always, tofrom : target[ : count]) map(to : source[ : size])), FUNNEL_LOOP)
  // clang-format on
}

void conditional(const Action& action) {
  FUNNEL_OPERANDS;
  const bool offloads = action.op == Op::if_true;
  FUNNEL_TARGET_TWO_WAYS((target if (offloads) FUNNEL_MAPS), FUNNEL_LOOP)
}

void host(const Action& action) {
  FUNNEL_OPERANDS;
  // clang-format off
#define FUNNEL_BODY { spin(value % 4 * 0.05); FUNNEL_LOOP }
  if (action.in_untied_task) {
    FUNNEL_EVERY_WAY((task), untied, if (false), FUNNEL_BODY)
  } else {
    FUNNEL_EVERY_WAY((task), , if (false), FUNNEL_BODY)
  }
#undef FUNNEL_BODY
  // clang-format on
}

void through_view(const Action& action) {
  FUNNEL_OPERANDS;
  View& view = buffers[action.target].view;
  const unsigned offset = action.offset;
  // clang-format off
#define FUNNEL_BODY {                                                                              \
    view.turns = blend(view.turns, 0, value);                                                      \
    for (unsigned i = 0; i < count; ++i) {                                                         \
      combine(view.words[offset + i], source[i % size], value + view.turns, access);               \
    }                                                                                              \
  }
  if (action.op == Op::mapper) {
    FUNNEL_TARGET_TWO_WAYS(
        (target map(mapper(whole), tofrom : view) map(to : source[ : size])), FUNNEL_BODY)
  } else {
    FUNNEL_TARGET_TWO_WAYS(
        (target map(tofrom : view.turns, view.words[ : size_of(action.target)])
                map(to : source[ : size])), FUNNEL_BODY)
  }
#undef FUNNEL_BODY
  // clang-format on
}

template <unsigned kLength>
void with_firstprivate(const Action& action) {
  FUNNEL_OPERANDS;
  Word table[kLength];
  for (unsigned i = 0; i < kLength; ++i) table[i] = term(i, value);
  FUNNEL_TARGET_TWO_WAYS((FUNNEL_KERNEL FUNNEL_MAPS firstprivate(table)),
                         for (unsigned i = 0; i < count; ++i) {
                           combine(target[i], source[i % size], table[i % kLength], access);
                         })
  for (volatile Word& word : table) word = 0;
}

void reduction(const Action& action) {
  FUNNEL_OPERANDS;
  Word& total = *target;
  // clang-format off
  FUNNEL_TARGET_TWO_WAYS(
      (FUNNEL_KERNEL reduction(+ : total) map(tofrom : total) map(to : source[ : size])),
      for (unsigned i = 0; i < count; ++i) total += term(source[i % size], value);)
  // clang-format on
}

void task_reduction(const Action& action) {
  FUNNEL_OPERANDS;
  Word total = value;
#pragma omp taskgroup task_reduction(+ : total)
  {
    for (unsigned part = 0; part < kReductionParts; ++part) {
      // clang-format off
      FUNNEL_OMP(target device(device) nowait in_reduction(+ : total) map(to : source[ : size])
                 FUNNEL_EACH(in))
      for (unsigned i = 0; i < count; ++i) total += term(source[i % size], part);
      // clang-format on
    }
#pragma omp task in_reduction(+ : total) if (!action.in_untied_task)
    total += term(0, value);
  }
  require(total == action.expected, "a task reduction is wrong", action);
}

void move_data(const Action& action) {
  FUNNEL_OPERANDS;
  Word* const words = buffers[action.target].words;
  const unsigned all = size_of(action.target);
  View& view = buffers[action.target].view;
  // clang-format off
#define FUNNEL_CASE(name, ...)                                                                     \
  case Op::name: FUNNEL_TARGET_EVERY_WAY((target __VA_ARGS__), ) break;
  switch (action.op) {
    FUNNEL_CASE(enter_to, enter data map(to : words[ : all]))
    FUNNEL_CASE(enter_alloc, enter data map(alloc : words[ : all]))
    FUNNEL_CASE(enter_view, enter data map(mapper(whole), to : view))
    FUNNEL_CASE(exit_from, exit data map(from : words[ : all]))
    FUNNEL_CASE(exit_delete, exit data map(delete : words[ : all]))
    FUNNEL_CASE(exit_view, exit data map(mapper(whole), from : view))
    FUNNEL_CASE(update_to, update to(target[ : count]))
    FUNNEL_CASE(update_from, update from(target[ : count]))
    FUNNEL_CASE(update_view_to, update to(mapper(whole) : view))
    FUNNEL_CASE(update_view_from, update from(mapper(whole) : view))
    default: fail("the operation moves no data", action);
  }
#undef FUNNEL_CASE
  // clang-format on
}

// NOLINTEND(bugprone-branch-clone)

void copy_asynchronously(const Action& action) {
  const Buffer& buffer = buffers[action.target];
  std::pair<void*, int> to{buffer.device_memory[action.device], device_of(action)};
  std::pair<void*, int> from{buffer.words, omp_get_initial_device()};
  if (action.op == Op::async_from) std::swap(to, from);
  const std::size_t offset = action.offset * sizeof(Word);
  DependObjects objects{action};
  require(
      omp_target_memcpy_async(to.first, from.first, action.count * sizeof(Word), offset, offset,
                              to.second, from.second, DependObjects::kCount, objects.data()) == 0,
      "omp_target_memcpy_async failed", action);
}

void copy(const Action& action, void* to, int to_device, const void* from, int from_device) {
  const std::size_t bytes = size_of(action.target) * sizeof(Word);
  require(omp_target_memcpy(to, from, bytes, 0, 0, to_device, from_device) == 0,
          "omp_target_memcpy failed", action);
}

void change_association(const Action& action) {
  const Buffer& buffer = buffers[action.target];
  void* const memory = buffer.device_memory[action.device];
  const int device = device_of(action);
  if (action.op == Op::associate) {
    copy(action, memory, device, buffer.words, omp_get_initial_device());
    const std::size_t bytes = size_of(action.target) * sizeof(Word);
    require(omp_target_associate_ptr(buffer.words, memory, bytes, 0, device) == 0,
            "omp_target_associate_ptr failed", action);
  } else {
    copy(action, buffer.words, omp_get_initial_device(), memory, device);
    require(omp_target_disassociate_ptr(buffer.words, device) == 0,
            "omp_target_disassociate_ptr failed", action);
  }
}

void check_host(const Action& action) {
  const Buffer& buffer = buffers[action.target];
  require(buffer.view.words == buffer.words, "a host pointer has changed", action);
  require(digest({buffer.words, size_of(action.target)}, buffer.view.turns) == action.expected,
          "the host's copy is wrong", action);
}

// The detour through a fresh allocation mixes omp_target_alloc with the blocks of mappings.
void check_device(const Action& action) {
  const int device = device_of(action);
  const void* const there = omp_get_mapped_ptr(buffers[action.target].words, device);
  require(there != nullptr, "the buffer is not mapped", action);
  std::vector<Word> words(size_of(action.target));
  void* const detour = omp_target_alloc(words.size() * sizeof(Word), device);
  copy(action, detour, device, there, device);
  copy(action, words.data(), omp_get_initial_device(), detour, device);
  omp_target_free(detour, device);
  require(digest(words, 0) == action.expected, "the device's copy is wrong", action);
}

}  // namespace

void create_buffers(unsigned devices) {
  for (unsigned index = 0; index < kBuffers; ++index) {
    Buffer& buffer = buffers[index];
    const unsigned size = size_of(index);
    buffer.words = index % kBankSize == kPinnedInBank
                       ? static_cast<Word*>(funnel_pinned_alloc(size * sizeof(Word)))
                       : new Word[size];
    require(buffer.words != nullptr, "funnel_pinned_alloc failed", {.target = index});
    buffer.view = {buffer.words, size, 0};
    for (unsigned i = 0; i < size; ++i) buffer.words[i] = initial_word(index, i);
    for (unsigned device = 0; device < devices; ++device) {
      buffer.device_memory[device] =
          omp_target_alloc(size * sizeof(Word), static_cast<int>(device));
    }
  }
}

void issue(const Action& action) {
  using enum Op;
  void (*perform)(const Action&) = move_data;
  // clang-format off
  switch (action.op) {
    case resident:                     perform = property::resident; break;
    case mapped:                       perform = property::mapped; break;
    case always:                       perform = property::always; break;
    case mapper: case attached:        perform = through_view; break;
    case short_firstprivate:           perform = with_firstprivate<kShortTable>; break;
    case long_firstprivate:            perform = with_firstprivate<kLongTable>; break;
    case reduction:                    perform = property::reduction; break;
    case if_true: case if_false:       perform = conditional; break;
    case host:                         perform = property::host; break;
    case async_to: case async_from:    perform = copy_asynchronously; break;
    case associate: case disassociate: perform = change_association; break;
    case overwrite:                    perform = property::overwrite; break;
    case check_host:                   perform = property::check_host; break;
    case check_device:                 perform = property::check_device; break;
    case in_reduction:                 perform = task_reduction; break;
    default:                           break;
  }
  // clang-format on
  perform(action);
}

void overwrite(const Action& action) {
  Word* const words = buffers[action.target].words + action.offset;
  for (unsigned i = 0; i < action.count; ++i) words[i] = blend(words[i], i, action.value);
}

const Word* shared_words() { return buffers[kSharedBuffer].words; }

void fail(const char* what, const Action& action) {
  std::fprintf(stderr, "%s (buffer %u of bank %u, device %u)\n", what, action.target % kBankSize,
               action.target / kBankSize, action.device);
  std::_Exit(1);
}

}  // namespace funnel::property
