// Loads a shared object from memory.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>

#include "driver/emulator/refusal.hpp"
#include "support/processor.hpp"

namespace funnel::emulator {

/// Each object is a copy of its own, whose symbols no other library sees.
class SharedObject {
 public:
  explicit SharedObject(std::span<const std::byte> bytes) {
    require(file_.descriptor >= 0, CUDA_ERROR_OPERATING_SYSTEM);
    while (!bytes.empty()) {
      const ssize_t written = write(file_.descriptor, bytes.data(), bytes.size());
      require(written > 0 || errno == EINTR, CUDA_ERROR_OPERATING_SYSTEM);
      if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
    }
    // Not /proc/self, under which a debugger would open a file of its own.
    path_ = std::filesystem::canonical("/proc/self") / "fd" / std::to_string(file_.descriptor);
    handle_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) {
      std::fprintf(stderr, "funnel: the emulator cannot load the program's %s kernels: %s\n",
                   processor::kName,
                   dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
      throw Refusal{CUDA_ERROR_INVALID_IMAGE};
    }
    dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map_));
  }

  SharedObject(const SharedObject&) = delete;
  SharedObject& operator=(const SharedObject&) = delete;

  ~SharedObject() {
    dlclose(handle_);
    // The loader knows objects by path. If it keeps this one, no other may get its descriptor.
    if (dlopen(path_.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) file_.descriptor = -1;
  }

  /// Where an address of the file lies in memory.
  template <typename Pointer>
  [[nodiscard]] Pointer locate(Elf64_Addr address) const {
    return std::bit_cast<Pointer>(map_->l_addr + address);
  }

 private:
  struct File {
    File() = default;
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File() {
      if (descriptor >= 0) close(descriptor);
    }
    int descriptor = memfd_create("funnel-twin", MFD_CLOEXEC);
  };

  File file_;
  std::string path_;
  void* handle_ = nullptr;
  link_map* map_ = nullptr;
};

}  // namespace funnel::emulator
