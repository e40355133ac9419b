// The calls of OpenMP's device memory routines.
#include <omp.h>

#include <utility>

#include "constructs.hpp"
#include "memory.hpp"

namespace funnel::property::ordinary {
namespace {

struct Memory {
  Word* words;
  int device;
};

Memory host_memory(const Action& action) {
  return {on_host(action, action.target).data(), omp_get_initial_device()};
}

Memory device_memory(const Action& action, unsigned device, Section section) {
  return {taken_address(action, device, section.array).of(section), static_cast<int>(device)};
}

/// The destination and the source of a copy between the host and the device.
std::pair<Memory, Memory> ends_of_copy(const Action& action) {
  const Memory here = host_memory(action);
  const Memory there = device_memory(action, action.device, action.target);
  return action.map == Map::to ? std::pair{there, here} : std::pair{here, there};
}

void copy(const Action& action, std::pair<Memory, Memory> ends) {
  const auto [to, from] = ends;
  require(omp_target_memcpy(to.words, from.words, action.target.count * sizeof(Word), 0, 0,
                            to.device, from.device) == 0,
          "omp_target_memcpy failed", action);
}

void copy_rectangle(const Action& action) {
  const auto [to, from] = ends_of_copy(action);
  const std::size_t rows = action.target.count / kRowSize;
  const std::size_t volume[] = {rows, kRowSize - 1};
  const std::size_t offsets[] = {0, 1};
  const std::size_t dimensions[] = {rows, kRowSize};
  require(omp_target_memcpy_rect(to.words, from.words, sizeof(Word), 2, volume, offsets, offsets,
                                 dimensions, dimensions, to.device, from.device) == 0,
          "omp_target_memcpy_rect failed", action);
}

void associate(const Action& action) {
  const auto device = static_cast<int>(action.device);
  const std::size_t bytes = action.target.count * sizeof(Word);
  auto* const memory = static_cast<Word*>(omp_target_alloc(bytes, device));
  require(memory != nullptr, "omp_target_alloc failed", action);
  taken_address(action, action.device, action.target.array) = {memory, action.target.first};
  copy(action, ends_of_copy(action));
  require(omp_target_associate_ptr(host_memory(action).words, memory, bytes, 0, device) == 0,
          "omp_target_associate_ptr failed", action);
}

void disassociate(const Action& action) {
  const auto [memory, device] = device_memory(action, action.device, action.target);
  if (action.map == Map::from) copy(action, ends_of_copy(action));
  require(omp_target_disassociate_ptr(host_memory(action).words, device) == 0,
          "omp_target_disassociate_ptr failed", action);
  omp_target_free(memory, device);
}

// The target is the whole mapping, so the array's words on either side of it are absent.
void check_presence(const Action& action) {
  const Section section = action.target;
  const auto words = on_host(action, Section::whole(section.array));
  for (const unsigned index :
       {section.first - 1, section.first, section.end() - 1, section.end()}) {
    if (index >= words.size()) continue;
    const bool expected =
        action.presence != Presence::absent && section.contains({section.array, index, 1});
    const int found = omp_target_is_present(&words[index], static_cast<int>(action.device));
    require((found != 0) == expected, "omp_target_is_present is wrong", action);
  }
}

void take_address(const Action& action) {
  const auto words = on_host(action, action.target);
  const auto device = static_cast<int>(action.device);
  auto* const first = static_cast<Word*>(omp_get_mapped_ptr(&words.front(), device));
  require((first == nullptr) == (action.presence == Presence::absent),
          "omp_get_mapped_ptr is wrong about presence", action);
  if (first == nullptr) return;
  require(omp_get_mapped_ptr(&words.back(), device) == first + (words.size() - 1),
          "omp_get_mapped_ptr is wrong about the last word", action);
  TakenAddress& taken = taken_address(action, action.device, action.target.array);
  require(action.presence != Presence::known || taken.address == first, "a mapping has moved",
          action);
  taken = {first, action.target.first};
}

}  // namespace

void call_routine(const Action& action) {
  switch (action.op) {
    case Op::associate:
      associate(action);
      break;
    case Op::disassociate:
      disassociate(action);
      break;
    case Op::memcpy:
      copy(action, ends_of_copy(action));
      break;
    case Op::memcpy_rect:
      copy_rectangle(action);
      break;
    case Op::memcpy_on_devices:
      copy(action, {device_memory(action, action.device, action.target),
                    device_memory(action, action.source_device, action.source)});
      break;
    case Op::is_present:
      check_presence(action);
      break;
    default:
      take_address(action);
  }
}

}  // namespace funnel::property::ordinary
