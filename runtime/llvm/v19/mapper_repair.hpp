// Corrects the components that a user-defined mapper names, before libomptarget gets them.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <cstddef>
#include <optional>
#include <vector>

#include "llvm/construct.hpp"

namespace funnel::llvm {

/// While this object lives, it collects the components of each of the construct's mappers, and
/// passes them on when that mapper has returned. It makes up for three faults of LLVM 19:
///
/// - libomptarget never counts a reference for a mapper's first component. That is right for a
///   member of a struct, because the struct holds the reference. Any other item stays mapped for
///   good, and its pointers are not attached again. So such an item gets an empty component first.
/// - A member has the index of its struct in 16 bits. When those wrap round in a long array, an
///   element seems to be no member, and the elements after it are not copied. libomptarget needs
///   only the first few indices, so the later ones all get the same value.
/// - For each element of an array that it copies, libomptarget goes through the attached pointers
///   of all elements. So the copies of neighbouring elements are joined.
class MapperRepair : boost::noncopyable {
 public:
  explicit MapperRepair(const MapItems& items);
  ~MapperRepair();

  /// The mappers to give libomptarget in place of the construct's own.
  [[nodiscard]] const Mapper* mappers() const {
    return mappers_.empty() ? items_->arrays().mappers : mappers_.data();
  }

  void add(const MapItem& component, const MapName* name, bool is_in_one_piece);
  /// How many components the running mapper is told that there are.
  [[nodiscard]] std::size_t count() const;

 private:
  struct Component {
    MapItem item;
    const MapName* name;
  };
  /// An array whose elements have been named up to some address.
  struct Array {
    HostAddress end;
    /// The index of the component that copies the elements just below that address.
    std::optional<std::size_t> copy;
  };

  static void run(MapperState* state, HostAddress base, HostAddress begin, std::size_t size,
                  MapType type, const MapName* name);
  /// Returns whether an earlier component has taken over this one's copy.
  [[nodiscard]] bool join(const MapItem& component);
  void pass_on(MapperState* state, bool is_padded);

  const MapItems* items_;
  std::vector<Mapper> mappers_;
  std::vector<Component> components_;
  /// By the address of the next element.
  boost::unordered_flat_map<HostAddress, Array> arrays_;
};

}  // namespace funnel::llvm
