#include "capture/mapper_repair.hpp"

#include "abi/llvm.hpp"

namespace funnel::capture {
namespace {

using abi::MapType;

constinit thread_local const MapperRepair* active = nullptr;
constinit thread_local const abi::MapperState* padded = nullptr;

/// Clang gives the members of `**pointer` that have mappers the flag of an attached pointer too.
/// What tells them from a real pointee is that an earlier item encloses them.
bool is_member(const abi::MapList& maps, std::size_t item) {
  if (!maps.types[item].any(MapType::kMemberOf)) return false;
  if (!maps.types[item].any(MapType::kPointerAndObject)) return true;
  for (std::size_t earlier = 0; earlier < item; ++earlier) {
    if (!maps.types[earlier].any(MapType::kLiteral | MapType::kPrivate) &&
        maps.range(earlier).contains(maps.range(item))) {
      return true;
    }
  }
  return false;
}

}  // namespace

MapperRepair::MapperRepair(const abi::MapList& maps) : maps_{maps} {
  if (!maps.has_mapper()) return;
  active = this;
  mappers_.assign(maps.mappers, maps.mappers + maps.count);
  for (std::size_t item = 0; item < maps.count; ++item) {
    if (mappers_[item] != nullptr && !is_member(maps, item)) mappers_[item] = run_padded;
  }
}

MapperRepair::~MapperRepair() { active = nullptr; }

bool MapperRepair::is_padded(const abi::MapperState* state) { return state == padded; }

void MapperRepair::run_padded(abi::MapperState* state, HostAddress base, HostAddress begin,
                              std::size_t size, MapType type, const abi::MapName* name) {
  const abi::MapList& maps = active->maps_;
  for (std::size_t item = 0; item < maps.count; ++item) {
    if (active->mappers_[item] != run_padded || maps.begins[item] != begin ||
        maps.sizes[item] != size || maps.types[item].bits != type.bits) {
      continue;
    }
    abi::llvm.push_mapper_component(state, 0, 0, 0, {MapType::kLiteral}, nullptr);
    padded = state;
    maps.mappers[item](state, base, begin, size, type, name);
    padded = nullptr;
    return;
  }
}

}  // namespace funnel::capture
