// An executable or a shared library that is loaded in this process.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "support/bytes.hpp"

struct link_map;

namespace funnel {

/// Any function, whatever its signature.
using Symbol = void (*)();

class LoadedObject {
 public:
  /// Finds the object whose code or data is at this address. It takes no lock.
  [[nodiscard]] static std::optional<LoadedObject> at(HostAddress address);

  template <typename Pointee>
  [[nodiscard]] static std::optional<LoadedObject> at(Pointee* pointer) {
    return at(reinterpret_cast<HostAddress>(pointer));
  }

  /// No object is unloaded meanwhile, so `visit` must call neither dlopen nor dlsym, and must not
  /// keep the object. Returns false if it had to leave out one that another thread is loading.
  static bool for_each(const std::function<void(const LoadedObject&)>& visit);
  /// How many objects have ever been loaded.
  [[nodiscard]] static std::uint64_t loads();

  [[nodiscard]] HostRange range() const { return range_; }
  /// Empty for the executable.
  [[nodiscard]] std::string_view file() const { return path(); }
  /// The same as a C string.
  [[nodiscard]] const char* path() const;

  /// Whether it was linked with a library whose name passes the test.
  [[nodiscard]] bool needs(const std::function<bool(std::string_view name)>& test) const;

  /// Makes this object's calls of an imported function go to `replacement`. Other objects keep the
  /// original. Returns false if the object does not import the function.
  [[nodiscard]] bool redirect_import(std::string_view name, Symbol replacement) const;
  /// The same for each import for which `replacement_of` does not return null.
  void redirect_imports(const std::function<Symbol(std::string_view name)>& replacement_of) const;

 private:
  LoadedObject(const link_map& map, HostRange range) : map_{&map}, range_{range} {}

  /// Visits each slot that the loader fills with the address of an imported symbol.
  void for_each_import(const std::function<void(std::string_view name, Symbol& slot)>& visit) const;
  /// Whether the loader has made this address read-only after filling it in.
  [[nodiscard]] bool is_sealed(HostAddress address) const;

  const link_map* map_;
  HostRange range_;
};

/// The addresses of the object that holds `pointer`; empty if none does.
template <typename Pointee>
[[nodiscard]] HostRange object_range(Pointee* pointer) {
  const auto object = LoadedObject::at(pointer);
  return object ? object->range() : HostRange{};
}

}  // namespace funnel
