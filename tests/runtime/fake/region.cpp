#include "region.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <vector>

namespace funnel::fake {
namespace {

/// Clang's default.
constexpr std::uint32_t kReductionSlots = 1024;

std::map<std::string, const Region*>& regions() {
  static std::map<std::string, const Region*> all;
  return all;
}

llvm::KernelEnvironment environment_for(RegionTraits traits) {
  llvm::KernelEnvironment environment{};
  environment.execution_mode = llvm::KernelEnvironment::kSpmd;
  environment.reduction_size = traits.reduction_size;
  environment.reduction_slots = traits.reduction_size != 0 ? kReductionSlots : 0;
  return environment;
}

class CubinWriter {
 public:
  CubinWriter() {
    add_symbol("", 0);
    add_call(0, -1);  // This entry begins the list of direct calls.
  }

  /// Returns its index.
  std::int32_t add_symbol(const std::string& name, std::size_t offset) {
    Elf64_Sym symbol{};
    symbol.st_name = add_string(name);
    symbol.st_shndx = kData;
    symbol.st_value = offset;
    return static_cast<std::int32_t>(append(contents_[kSymbols], symbol) / sizeof symbol);
  }

  void add_variable(const std::string& name, const llvm::KernelEnvironment& value) {
    add_symbol(name, append(contents_[kData], value));
  }

  void add_call(std::int32_t caller, std::int32_t callee) {
    append(contents_[kCalls], std::array{caller, callee});
  }

  [[nodiscard]] std::vector<std::byte> finish() {
    std::array<Elf64_Shdr, kSections> sections{};
    sections[kStrings].sh_type = SHT_STRTAB;
    sections[kSymbols].sh_type = SHT_SYMTAB;
    sections[kSymbols].sh_link = kStrings;
    sections[kData].sh_type = SHT_PROGBITS;
    sections[kCalls].sh_name = add_string(".nv.callgraph");
    Elf64_Ehdr header{};
    std::memcpy(header.e_ident, ELFMAG, SELFMAG);
    header.e_machine = EM_CUDA;
    header.e_shoff = sizeof header;
    header.e_shnum = kSections;
    header.e_shstrndx = kStrings;

    std::vector<std::byte> file(sizeof header + sizeof sections);
    for (std::size_t index = 0; index < kSections; ++index) {
      sections[index].sh_offset = file.size();
      sections[index].sh_size = contents_[index].size();
      file.insert(file.end(), contents_[index].begin(), contents_[index].end());
    }
    std::memcpy(file.data(), &header, sizeof header);
    std::memcpy(&file[sizeof header], sections.data(), sizeof sections);
    return file;
  }

 private:
  enum : std::uint16_t { kStrings = 1, kSymbols, kData, kCalls, kSections };

  /// Returns the record's offset.
  template <typename Record>
  static std::size_t append(std::vector<std::byte>& section, const Record& record) {
    const auto bytes = std::as_bytes(std::span{&record, 1});
    section.insert(section.end(), bytes.begin(), bytes.end());
    return section.size() - sizeof record;
  }

  Elf64_Word add_string(const std::string& text) {
    const std::size_t offset = contents_[kStrings].size();
    for (const char letter : text + '\0') append(contents_[kStrings], letter);
    return static_cast<Elf64_Word>(offset);
  }

  std::array<std::vector<std::byte>, kSections> contents_;
};

driver::Table the_emulator;

CUmodule module_of_regions() { return reinterpret_cast<CUmodule>(&the_emulator); }

}  // namespace

Region::Region(RegionTraits traits, emulator::Twin twin)
    : name{"region" + std::to_string(regions().size())},
      environment{environment_for(traits)},
      traits{traits},
      body{twin},
      function{emulator::register_twin(name, twin, traits.resources)} {
  regions()[name] = this;
}

llvm::Image image_of_regions() {
  static const std::vector<std::byte> image = [] {
    CubinWriter cubin;
    const std::int32_t vprintf = cubin.add_symbol("vprintf", 0);
    for (const auto& [name, region] : regions()) {
      const std::int32_t kernel = cubin.add_symbol(name, 0);
      cubin.add_variable(name + "_kernel_environment", region->environment);
      if (region->traits.prints) cubin.add_call(kernel, vprintf);
      if (region->traits.takes_any_grid) cubin.add_symbol(name + "_any_grid", 0);
    }
    return cubin.finish();
  }();
  return image;
}

driver::Table with_regions(const driver::Table& emulated) {
  driver::Table table = the_emulator = emulated;
  table.module_load = [](CUmodule* module, const void* image, auto... options) {
    if (image != image_of_regions().data()) {
      return the_emulator.module_load(module, image, options...);
    }
    *module = module_of_regions();
    return CUDA_SUCCESS;
  };
  table.module_get_function = [](CUfunction* function, CUmodule module, const char* name) {
    if (module != module_of_regions()) {
      return the_emulator.module_get_function(function, module, name);
    }
    *function = regions().at(name)->function;
    return CUDA_SUCCESS;
  };
  return table;
}

}  // namespace funnel::fake
