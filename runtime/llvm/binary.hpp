// The device code of an executable or a shared library, and how libomptarget is given it.
#pragma once

#include <boost/core/noncopyable.hpp>
#include <cstddef>
#include <list>
#include <span>
#include <string_view>
#include <vector>

#include "llvm/image.hpp"
#include "llvm/layouts.hpp"

namespace funnel::llvm {

struct Region {
  RegionId id;
  std::string_view kernel;
};

/// A binary, decoded. It points into the binary, and is valid until that is unloaded.
struct DeviceCode {
  explicit DeviceCode(const Binary& binary);

  /// The first image of this kind; empty if there is none.
  [[nodiscard]] Image image(ImageKind kind) const;

  std::vector<Image> images;
  std::vector<Region> regions;
  /// The host's side of each `declare target` variable.
  std::vector<HostRange> variables;
  bool requires_shared_memory = false;
};

/// What libomptarget is given in place of a binary. It looks at the images again whenever another
/// binary is registered, even after a dlclose, so this must never be destroyed.
class Registration : boost::noncopyable {
 public:
  /// libomptarget gets these of the binary's images, and no others.
  Registration(const Binary& binary, std::span<const Image> images);

  /// For each image, the bytes that libomptarget will hand to the driver in its place.
  [[nodiscard]] Image shown(std::size_t index) const;

  /// While this runs, libomptarget gets the shim if it opens the driver. Its own memory pool stays
  /// off, so that every free reaches Funnel's pool, which knows when queued work is done.
  void add();
  void remove();

 private:
  std::vector<OffloadEntry> entries_;
  std::list<std::vector<std::byte>> copies_;
  std::vector<DeviceImage> images_;
  Binary binary_{};
};

/// A copy of a cubin with a header that libomptarget can read.
[[nodiscard]] std::vector<std::byte> with_readable_header(Image cubin);

}  // namespace funnel::llvm
