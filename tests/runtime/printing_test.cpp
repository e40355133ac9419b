// Which kernels can print, in the cubin that clang makes of images/printing.cpp.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "llvm/image.hpp"

namespace funnel::test {
namespace {

class Printing : public testing::Test {
 protected:
  // The cubin lies somewhere in the library, and is read without regard to where it ends.
  Printing() {
    std::ifstream{FUNNEL_PRINTING_LIBRARY, std::ios::binary}.read(library_.data(),
                                                                  std::ssize(library_));
    for (std::size_t start = library_.find(ELFMAG); start != std::string::npos && image_.empty();
         start = library_.find(ELFMAG, start + 1)) {
      const llvm::Image rest = std::as_bytes(std::span{library_}).subspan(start);
      if (llvm::kind_of(rest) == llvm::ImageKind::cubin) image_ = rest;
    }
  }

  /// Whether the kernel of the region in this function can print.
  [[nodiscard]] bool can_print(const std::string& function) const {
    for (const auto& symbol : llvm::Elf{image_}.symbols(SHT_SYMTAB)) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
          symbol.name.starts_with("__omp_offloading_") &&
          symbol.name.find('_' + function + "_l") != std::string_view::npos) {
        return cubin().can_print(symbol.name);
      }
    }
    throw std::runtime_error{"the library has no kernel for " + function};
  }

  [[nodiscard]] llvm::Cubin cubin() const { return llvm::Cubin{image_}; }

 private:
  std::string library_ = std::string(std::filesystem::file_size(FUNNEL_PRINTING_LIBRARY), '\0');
  llvm::Image image_;
};

TEST_F(Printing, AKernelThatReachesPrintfInAnyWayCanPrint) {
  EXPECT_TRUE(can_print("prints_directly"));
  EXPECT_TRUE(can_print("prints_in_a_callee"));
  EXPECT_TRUE(can_print("prints_through_a_pointer"));
}

TEST_F(Printing, TheOtherKernelsOfTheImageCannot) {
  EXPECT_FALSE(can_print("only_computes"));
  EXPECT_FALSE(can_print("calls_a_quiet_function"));
  EXPECT_FALSE(can_print("takes_an_address"));
}

TEST_F(Printing, TheMessageOfAnAssertionDoesNotCount) { EXPECT_FALSE(can_print("only_asserts")); }

TEST_F(Printing, AKernelThatIsNotFoundMayPrint) { EXPECT_TRUE(cubin().can_print("unknown")); }

}  // namespace
}  // namespace funnel::test
