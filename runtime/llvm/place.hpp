// Where a construct is in the source, as far as clang says.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace funnel::llvm {

/// Whatever is not known is empty, or 0.
struct Place {
  std::string file;
  std::string function;
  std::uint32_t line = 0;

  /// From the text of a Site, which may be null, or else from the name of a region's kernel.
  [[nodiscard]] static Place of(const char* site, std::string_view kernel = {});

  /// "solver.cpp:88", or "line 88 in step()".
  [[nodiscard]] std::string text() const;
};

[[nodiscard]] std::string demangled(std::string_view name);

/// A kernel's name for a list, without parameters: "step:88" for a target region, or "tile<float>".
[[nodiscard]] std::string short_kernel_name(std::string_view kernel);

}  // namespace funnel::llvm
