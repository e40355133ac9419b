// A private copy of a twin image, loaded for one device.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/emulator/twin/cubin.hpp"
#include "driver/emulator/twin/openmp.hpp"
#include "driver/emulator/work.hpp"
#include "llvm/elf.hpp"

namespace funnel::emulator {

struct TwinImage {
  /// A shared object for the host's processor.
  std::vector<std::byte> bytes;
  Cubin cubin;
};

class SharedObject;

/// Its OpenMP calls go to the emulator. The dynamic loader runs neither its constructors, which
/// would come before that is arranged, nor its destructors, which would come too early at exit.
class TwinLibrary {
 public:
  TwinLibrary(const TwinImage& image, DeviceIdentity device);
  TwinLibrary(const TwinLibrary&) = delete;
  TwinLibrary& operator=(const TwinLibrary&) = delete;
  ~TwinLibrary();

  /// Returns their fault, or success.
  [[nodiscard]] CUresult run_constructors();

  /// Null if there is no such kernel. The result must not be called once the library is gone.
  [[nodiscard]] std::function<void(const Launch&)> find_kernel(const std::string& name);
  [[nodiscard]] Resources resources_of(const std::string& kernel) const;
  [[nodiscard]] std::optional<std::span<std::byte>> find_variable(const std::string& name);
  /// The variables that the cubin has in constant memory, by name.
  [[nodiscard]] std::map<std::string, std::span<std::byte>> constant_variables();

 private:
  void bind_imports(const llvm::Elf& elf);
  void list_exports(const llvm::Elf& elf);
  void run(Code code, const Launch& launch) const;
  void run_destructors();

  DeviceIdentity device_;
  std::unique_ptr<SharedObject> object_;
  std::map<std::string, Code> kernels_;
  std::map<std::string, std::span<std::byte>> variables_;
  Cubin cubin_;
  std::map<std::string, std::vector<std::byte>> stand_ins_;
  std::span<const Code> constructors_;
  std::span<const Code> destructors_;
  bool constructed_ = false;
  std::string unanswered_;
};

}  // namespace funnel::emulator
