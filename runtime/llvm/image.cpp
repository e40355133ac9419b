#include "llvm/image.hpp"

#include <algorithm>
#include <cstring>

#include "support/processor.hpp"

namespace funnel::llvm {
namespace {

constexpr unsigned char kNewAbiVersion = 8;

bool starts_with(Image image, std::string_view text) {
  return image.size() >= text.size() && std::memcmp(image.data(), text.data(), text.size()) == 0;
}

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

bool reports_assertion(std::string_view function) { return function.starts_with("__assert_fail"); }

}  // namespace

ImageKind kind_of(Image image) {
  if (starts_with(image, "BC\xc0\xde")) return ImageKind::bitcode;
  if (!starts_with(image, ELFMAG)) return ImageKind::other;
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
  find_printing_functions();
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
  return found == indices_.end() || prints_[found->second];
}

// Walks the call graph backwards from CUDA's vprintf.
void Cubin::find_printing_functions() {
  // One more vertex stands for every call through a pointer.
  const std::size_t any_pointer = symbols_.size();
  prints_.assign(any_pointer + 1, false);
  const auto printf = indices_.find("vprintf");
  const auto graph = elf_.find_section(".nv.callgraph");
  // Calls of the host go through a variable, and leave no trace in the graph.
  const bool calls_host = std::ranges::any_of(
      symbols_, [](const auto& symbol) { return symbol.name.ends_with("rpc_client"); });
  if (calls_host || (printf != indices_.end() && !graph)) prints_.flip();
  if (printf == indices_.end() || !graph) return;

  std::vector<std::vector<std::size_t>> callers(any_pointer + 1);
  std::int32_t part = 0;
  for (const auto [function, other] : elf_.records<CallGraphEntry>(*graph)) {
    const auto callee = static_cast<std::size_t>(other);
    if (function == 0) part = other;
    if (function == 0 || function >= any_pointer) continue;
    if (part == CallGraphEntry::kCalls && callee < any_pointer) callers[callee].push_back(function);
    if (part == CallGraphEntry::kIndirectTargets) callers[function].push_back(any_pointer);
    if (part == CallGraphEntry::kIndirectCallers) callers[any_pointer].push_back(function);
  }
  for (std::vector unvisited{printf->second}; !unvisited.empty();) {
    const std::size_t function = unvisited.back();
    unvisited.pop_back();
    if (prints_[function]) continue;
    if (function != any_pointer && reports_assertion(symbols_[function].name)) continue;
    prints_[function] = true;
    unvisited.insert(unvisited.end(), callers[function].begin(), callers[function].end());
  }
}

}  // namespace funnel::llvm
