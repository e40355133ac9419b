#include "llvm/image.hpp"

#include <algorithm>

#include "llvm/layouts.hpp"
#include "support/processor.hpp"

namespace funnel::llvm {
namespace {

constexpr unsigned char kNewAbiVersion = 8;

/// The section .nv.callgraph is a list of these. An entry whose function is 0 begins a new part of
/// the list, and its `other` says which.
struct CallGraphEntry {
  /// `other` is a function that this one calls.
  static constexpr std::int32_t kCalls = -1;
  /// The function's address is taken somewhere.
  static constexpr std::int32_t kIndirectTargets = -2;
  /// The function calls through a pointer.
  static constexpr std::int32_t kIndirectCallers = -3;

  std::uint32_t function;
  std::int32_t other;
};

/// LLVM 22's device runtime has a printf of its own, for its faults and its debugging mode.
bool reports_fault(std::string_view function) {
  return function.starts_with("__assert_fail") || function.starts_with("_ZN4ompx6printf");
}

}  // namespace

ImageKind kind_of(Image image) {
  if (as_text(image).starts_with("BC\xc0\xde")) return ImageKind::bitcode;
  if (!as_text(image).starts_with(ELFMAG)) return ImageKind::other;
  const auto machine = Elf{image}.header().e_machine;
  if (machine == EM_CUDA) return ImageKind::cubin;
  return machine == processor::kElfMachine ? ImageKind::host : ImageKind::other;
}

bool has_new_header(Image cubin) {
  return Elf{cubin}.header().e_ident[EI_ABIVERSION] >= kNewAbiVersion;
}

unsigned architecture_of(Image cubin) {
  const Elf64_Word flags = Elf{cubin}.header().e_flags;
  return (has_new_header(cubin) ? flags >> 8U : flags) & 0xffU;
}

Identity identity_of(const std::byte* image) {
  Identity identity;
  std::copy_n(image, identity.size(), identity.begin());
  return identity;
}

Cubin::Cubin(Image image) : elf_{image}, symbols_{elf_.symbols(SHT_SYMTAB)} {
  for (std::size_t index = 0; index < symbols_.size(); ++index) {
    indices_.emplace(symbols_[index].name, index);
  }
  const auto printf = indices_.find("vprintf");
  prints_ = callers_of(
      printf != indices_.end() ? std::vector{printf->second} : std::vector<std::size_t>{},
      Faults::ignored);
  // A kernel that reports a fault by RPC would wait for ever if the server slept.
  const auto users = users_of_rpc_client();
  calls_host_ =
      users ? callers_of(*users, Faults::counted) : std::vector<bool>(symbols_.size(), true);
}

Image Cubin::code_of(std::string_view kernel) const {
  const auto found = indices_.find(kernel);
  if (found == indices_.end()) return {};
  return elf_.contents(elf_.section(symbols_[found->second].st_shndx));
}

std::optional<std::size_t> Cubin::offset_of(std::string_view variable) const {
  const auto found = indices_.find(variable);
  if (found == indices_.end()) return std::nullopt;
  const Elf64_Sym& symbol = symbols_[found->second];
  const Elf64_Shdr home = elf_.section(symbol.st_shndx);
  if (home.sh_type == SHT_NOBITS || home.sh_type == SHT_NULL) return std::nullopt;
  return home.sh_offset + symbol.st_value - home.sh_addr;
}

bool Cubin::can_print(std::string_view kernel) const {
  const auto found = indices_.find(kernel);
  return found == indices_.end() || prints_[found->second] || calls_host_[found->second];
}

bool Cubin::can_call_host(std::string_view kernel) const {
  const auto found = indices_.find(kernel);
  return found == indices_.end() || calls_host_[found->second];
}

bool Cubin::gets_rpc_buffer() const {
  return v22::kPinsRpcBufferAfterLoad && has_symbol("__llvm_rpc_client");
}

// A function gets the client's address from a relocation in its own section. One in any other
// section that is loaded could serve them all.
std::optional<std::vector<std::size_t>> Cubin::users_of_rpc_client() const {
  const auto names_client = [this](const auto& relocation) {
    const std::size_t symbol = ELF64_R_SYM(relocation.r_info);
    return symbol < symbols_.size() && symbols_[symbol].name.ends_with("rpc_client");
  };
  std::vector<std::size_t> users;
  for (const Elf64_Shdr& table : elf_.sections()) {
    const bool is_used =
        table.sh_type == SHT_RELA
            ? std::ranges::any_of(elf_.records<Elf64_Rela>(table), names_client)
            : table.sh_type == SHT_REL &&
                  std::ranges::any_of(elf_.records<Elf64_Rel>(table), names_client);
    const Elf64_Xword flags = elf_.section(table.sh_info).sh_flags;
    if (!is_used || (flags & SHF_ALLOC) == 0) continue;
    if ((flags & SHF_EXECINSTR) == 0) return std::nullopt;
    for (std::size_t symbol = 0; symbol < symbols_.size(); ++symbol) {
      if (symbols_[symbol].st_shndx == table.sh_info) users.push_back(symbol);
    }
  }
  return users;
}

// Walks the call graph backwards.
std::vector<bool> Cubin::callers_of(std::vector<std::size_t> functions, Faults faults) const {
  // One more vertex stands for every call through a pointer.
  const std::size_t any_pointer = symbols_.size();
  const auto graph = records_in<CallGraphEntry>(elf_.contents(".nv.callgraph"));
  std::vector<bool> reaches(any_pointer + 1, !functions.empty() && graph.empty());
  if (functions.empty() || graph.empty()) return reaches;

  std::vector<std::vector<std::size_t>> callers(any_pointer + 1);
  std::int32_t part = 0;
  for (const auto [function, other] : graph) {
    const auto callee = static_cast<std::size_t>(other);
    if (function == 0) part = other;
    if (function == 0 || function >= any_pointer) continue;
    if (part == CallGraphEntry::kCalls && callee < any_pointer) callers[callee].push_back(function);
    if (part == CallGraphEntry::kIndirectTargets) callers[function].push_back(any_pointer);
    if (part == CallGraphEntry::kIndirectCallers) callers[any_pointer].push_back(function);
  }
  while (!functions.empty()) {
    const std::size_t function = functions.back();
    functions.pop_back();
    if (reaches[function]) continue;
    if (faults == Faults::ignored && function != any_pointer &&
        reports_fault(symbols_[function].name))
      continue;
    reaches[function] = true;
    functions.insert(functions.end(), callers[function].begin(), callers[function].end());
  }
  return reaches;
}

}  // namespace funnel::llvm
