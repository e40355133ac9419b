// What the runtime needs to know about the device images that clang embeds in a program.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "llvm/elf.hpp"

namespace funnel::llvm {

enum class ImageKind : std::uint8_t { cubin, host, bitcode, other };

[[nodiscard]] ImageKind kind_of(Image image);

/// Whether CUDA 13 or later wrote the cubin. It moved the architecture within the header's flags.
[[nodiscard]] bool has_new_header(Image cubin);

/// A cubin's architecture: 90 for sm_90.
[[nodiscard]] unsigned architecture_of(Image cubin);

/// The first bytes of an ELF image. A copy has the same, and a Registration numbers its cubins
/// there.
using Identity = std::array<std::byte, EI_NIDENT>;
[[nodiscard]] Identity identity_of(const std::byte* image);

/// An index of one cubin's symbols. The image must outlive it, and may be empty.
class Cubin {
 public:
  explicit Cubin(Image image);

  /// The initial value of a variable.
  template <typename Value>
  [[nodiscard]] std::optional<Value> variable(std::string_view name) const {
    const auto offset = offset_of(name);
    return offset ? record_in<Value>(elf_.image(), *offset) : std::nullopt;
  }

  [[nodiscard]] bool has_symbol(std::string_view name) const { return indices_.contains(name); }

  /// A kernel's own instructions; empty if there is no such kernel.
  [[nodiscard]] Image code_of(std::string_view kernel) const;

  /// Whether the kernel may reach `printf`, or a function that calls the host. The message of a
  /// failed assertion does not count, since that is a fault. A kernel that is not found may print.
  [[nodiscard]] bool can_print(std::string_view kernel) const;
  /// Whether it may reach a function that uses the image's RPC client. Most images of flang's have
  /// a client, and hardly any kernel uses it.
  [[nodiscard]] bool can_call_host(std::string_view kernel) const;
  /// Whether libomptarget allocates pinned memory for that client as soon as it has loaded the
  /// image.
  [[nodiscard]] bool gets_rpc_buffer() const;

 private:
  /// Whether calls that only report a fault count.
  enum class Faults : bool { ignored, counted };

  [[nodiscard]] std::optional<std::size_t> offset_of(std::string_view variable) const;
  /// Symbols are given by their index. Nothing if any function may use the client.
  [[nodiscard]] std::optional<std::vector<std::size_t>> users_of_rpc_client() const;
  /// Which functions may reach one of these.
  [[nodiscard]] std::vector<bool> callers_of(std::vector<std::size_t> functions,
                                             Faults faults) const;

  Elf elf_;
  std::vector<Elf::Symbol> symbols_;
  boost::unordered_flat_map<std::string_view, std::size_t, std::hash<std::string_view>> indices_;
  /// By the index of the symbol.
  std::vector<bool> prints_;
  std::vector<bool> calls_host_;
};

}  // namespace funnel::llvm
