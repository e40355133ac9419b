#include <cstring>
#include <string_view>

#include "llvm/binary.hpp"
#include "llvm/stock.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "thread/state.hpp"

namespace funnel::llvm {
namespace {

const char* getenv_for_libomptarget(const char* name) {
  const bool is_pool_limit = std::string_view{name} == "LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD";
  return is_pool_limit ? "0" : environment_variable(name);
}

/// Setting the variable itself would race with other threads' getenv, and reach child processes.
void turn_off_libomptargets_pool() {
  const auto libomptarget = LoadedObject::at(stock.kernel);
  if (!libomptarget ||
      !libomptarget->redirect_import("getenv", reinterpret_cast<Symbol>(getenv_for_libomptarget))) {
    throw Error{
        "cannot turn off libomptarget's memory pool, because it does not import getenv; use an "
        "LLVM whose libomptarget is linked with the shared C library"};
  }
}

/// libomptarget 22 loads a copy of the image, so only its bytes can say which one it is. The number
/// goes in the padding of the header. Registrations come one at a time.
std::vector<std::byte> numbered(std::vector<std::byte> cubin) {
  static std::uint32_t count = 0;
  ++count;
  std::memcpy(&cubin.at(EI_NIDENT - sizeof count), &count, sizeof count);
  return cubin;
}

}  // namespace

// The entries are copied as a repair. libomptarget 19 knows a binary by the address of its entries,
// and loses the kernels of one that is loaded where an unloaded one was.
Registration::Registration(const Binary& binary, std::span<const Image> images)
    : entries_{binary.entries_begin, binary.entries_end} {
  const OffloadEntry* const entries_end = entries_.data() + entries_.size();
  for (Image image : images) {
    if (kind_of(image) == ImageKind::cubin) {
      image = copies_.emplace_back(numbered(with_readable_header(image)));
    }
    images_.push_back({image.data(), image.data() + image.size(), entries_.data(), entries_end});
  }
  binary_ = {static_cast<std::int32_t>(images_.size()), images_.data(), entries_.data(),
             entries_end};
}

Image Registration::shown(std::size_t index) const {
  return {images_[index].begin, images_[index].end};
}

void Registration::add() {
  turn_off_libomptargets_pool();
  this_thread.is_registering = true;
  stock.register_binary(&binary_);
  this_thread.is_registering = false;
}

void Registration::remove() { stock.unregister_binary(&binary_); }

}  // namespace funnel::llvm
