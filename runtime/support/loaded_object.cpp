#include "support/loaded_object.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <span>
#include <system_error>

#include "support/error.hpp"
#include "support/processor.hpp"

namespace funnel {
namespace {

HostAddress page_size() { return static_cast<HostAddress>(sysconf(_SC_PAGESIZE)); }
HostAddress page_of(HostAddress address) { return address - (address % page_size()); }

/// The value of an entry of the dynamic section, or 0. The loader has made its addresses absolute.
HostAddress dynamic_entry(const link_map& map, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = map.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_ptr;
  }
  return 0;
}

}  // namespace

std::optional<LoadedObject> LoadedObject::at(HostAddress address) {
  dl_find_object found{};
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return std::nullopt;
  const auto begin = reinterpret_cast<HostAddress>(found.dlfo_map_start);
  return LoadedObject{*found.dlfo_link_map,
                      {begin, reinterpret_cast<HostAddress>(found.dlfo_map_end) - begin}};
}

bool LoadedObject::for_each(const std::function<void(const LoadedObject&)>& visit) {
  bool is_complete = true;
  auto visit_listed = [&](const dl_phdr_info& info) {
    const std::span segments{info.dlpi_phdr, info.dlpi_phnum};
    const auto first = std::ranges::find(segments, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
    if (first == segments.end()) return;
    const HostAddress begin = info.dlpi_addr + first->p_vaddr;
    // The kernel's vDSO is the one object whose dynamic section the loader leaves relative.
    if (begin == getauxval(AT_SYSINFO_EHDR)) return;
    // The loader lists an object once it is mapped, but finds it only once it is relocated.
    if (const auto object = at(begin)) {
      visit(*object);
    } else {
      is_complete = false;
    }
  };
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* function) {
        (*static_cast<decltype(visit_listed)*>(function))(*info);
        return 0;
      },
      &visit_listed);
  return is_complete;
}

std::uint64_t LoadedObject::loads() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* result) {
        *static_cast<std::uint64_t*>(result) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

const char* LoadedObject::path() const { return map_->l_name; }

bool LoadedObject::needs(const std::function<bool(std::string_view)>& test) const {
  const auto* const names = reinterpret_cast<const char*>(dynamic_entry(*map_, DT_STRTAB));
  for (const Elf64_Dyn* entry = map_->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED && test(names + entry->d_un.d_val)) return true;
  }
  return false;
}

void LoadedObject::for_each_import(
    const std::function<void(std::string_view, Symbol&)>& visit) const {
  const auto* const symbols = reinterpret_cast<const Elf64_Sym*>(dynamic_entry(*map_, DT_SYMTAB));
  const auto* const names = reinterpret_cast<const char*>(dynamic_entry(*map_, DT_STRTAB));
  for (const auto& [table, size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    const std::span relocations{reinterpret_cast<const Elf64_Rela*>(dynamic_entry(*map_, table)),
                                dynamic_entry(*map_, size) / sizeof(Elf64_Rela)};
    // The relative ones come first, and libLLVM has some hundred thousand.
    const std::size_t relative = table == DT_RELA ? dynamic_entry(*map_, DT_RELACOUNT) : 0;
    for (const Elf64_Rela& relocation : relocations.subspan(relative)) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (processor::fills_import_slot(type) && symbol.st_shndx == SHN_UNDEF) {
        visit(names + symbol.st_name,
              *reinterpret_cast<Symbol*>(map_->l_addr + relocation.r_offset));
      }
    }
  }
}

bool LoadedObject::is_sealed(HostAddress address) const {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(range_.begin);
  const std::span segments{reinterpret_cast<const Elf64_Phdr*>(range_.begin + header.e_phoff),
                           header.e_phnum};
  return std::ranges::any_of(segments, [&](const Elf64_Phdr& segment) {
    const HostAddress begin = map_->l_addr + segment.p_vaddr;
    return segment.p_type == PT_GNU_RELRO && page_of(begin) <= address &&
           address < page_of(begin + segment.p_memsz);
  });
}

bool LoadedObject::redirect_import(std::string_view name, Symbol replacement) const {
  bool found = false;
  redirect_imports([&](std::string_view imported) {
    found |= imported == name;
    return imported == name ? replacement : nullptr;
  });
  return found;
}

void LoadedObject::redirect_imports(
    const std::function<Symbol(std::string_view)>& replacement_of) const {
  for_each_import([&](std::string_view name, Symbol& slot) {
    const Symbol replacement = replacement_of(name);
    if (replacement == nullptr) return;
    const auto address = reinterpret_cast<HostAddress>(&slot);
    const auto protect = [&](int access) {
      if (is_sealed(address) &&
          mprotect(HostRange{page_of(address)}.data(), page_size(), access) != 0) {
        throw Error{
            fmt::format("cannot redirect the calls of {} in {}: {}; allow mprotect, or run "
                        "the program without Funnel",
                        name, file(), std::generic_category().message(errno))};
      }
    };
    protect(PROT_READ | PROT_WRITE);
    std::atomic_ref{slot} = replacement;
    protect(PROT_READ);
  });
}

}  // namespace funnel
