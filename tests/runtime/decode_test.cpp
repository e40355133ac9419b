// The hooks' decoding of a construct, which refuses whatever its clang does not produce.
#include <gmock/gmock.h>

#include "llvm/construct.hpp"
#include "support/error.hpp"

namespace funnel::test {
namespace {

/// A construct with two items, of which the tests change the second.
class Decoding : public testing::Test {
 protected:
  using MapType = llvm::MapType;

  [[nodiscard]] llvm::Construct kernel() const {
    return llvm::decode_kernel(site, 0, {}, {.arguments = &arguments});
  }

  [[nodiscard]] llvm::Construct data() const {
    return llvm::decode_data(llvm::ConstructKind::update, site, 0, arguments.arrays(), false);
  }

  /// The message of the Error that `decode` throws; empty if it throws none.
  [[nodiscard]] std::string refusal_by(llvm::Construct (Decoding::*decode)() const) const {
    try {
      std::ignore = (this->*decode)();
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  [[nodiscard]] std::string kernel_refusal() const { return refusal_by(&Decoding::kernel); }
  [[nodiscard]] std::string data_refusal() const { return refusal_by(&Decoding::data); }

  static constexpr llvm::Site kSite{0, 2, 0, 0, ";solver.cpp;step;88;1;;"};

  const llvm::Site* site = &kSite;
  std::array<HostAddress, 2> addresses{64, 128};
  std::array<std::size_t, 2> sizes{8, 8};
  std::array<MapType, 2> types{{{MapType::kTo}, {MapType::kFrom}}};
  llvm::KernelArguments arguments = [this] {
    llvm::KernelArguments made{};
    made.version = 3;
    made.count = 2;
    made.bases = made.begins = addresses.data();
    made.sizes = sizes.data();
    made.types = types.data();
    return made;
  }();
};

const std::string kRemedy = ", which clang " + std::to_string(__clang_major__) +
                            " does not produce; compile it with clang " +
                            std::to_string(__clang_major__) + ", or run with FUNNEL_MODE=off";

TEST_F(Decoding, AnUnknownMapBitIsRefusedWithThePlaceTheBitAndTheRemedy) {
  types[1].bits |= 0x8000;
  const std::string message =
      "the target construct at solver.cpp:88 has the map type 0x8000" + kRemedy;
  EXPECT_EQ(kernel_refusal(), message);
  EXPECT_EQ(data_refusal(), message);
  site = nullptr;
  EXPECT_THAT(data_refusal(), testing::StartsWith("the target construct has the map type 0x8000"));
}

TEST_F(Decoding, ExactlyTheBitsOfThisClangAreKnown) {
  constexpr std::uint64_t kKnown =
      __clang_major__ >= 22 ? 0xffff'1000'0000'77ff : 0xffff'1000'0000'37ff;
  for (unsigned bit = 0; bit < 64; ++bit) {
    types[1].bits = std::uint64_t{1} << bit;
    EXPECT_EQ(kernel_refusal().empty(), types[1].any(kKnown)) << "bit " << bit;
    EXPECT_EQ(data_refusal().empty(), types[1].any(kKnown)) << "bit " << bit;
  }
}

TEST_F(Decoding, AnUnknownVersionIsRefusedBeforeItsItemsAreRead) {
  arguments.types = nullptr;
  for (const std::uint32_t version : {0U, 1U, 4U}) {
    arguments.version = version;
    EXPECT_EQ(kernel_refusal(),
              "the target construct at solver.cpp:88 has kernel arguments of version " +
                  std::to_string(version) + kRemedy);
  }
}

TEST_F(Decoding, TheOlderVersionStridesAndMappersAreLeftToLibomptarget) {
  EXPECT_TRUE(kernel().is_self_contained);
  arguments.version = 2;
  EXPECT_FALSE(kernel().is_self_contained);

  EXPECT_TRUE(data().is_self_contained);
  types[1].bits |= MapType::kNonContiguous;
  EXPECT_FALSE(data().is_self_contained);

  types[1] = types[0];
  const std::array<llvm::Mapper, 2> mappers{nullptr, [](auto...) {}};
  arguments.mappers = mappers.data();
  EXPECT_FALSE(data().is_self_contained);
}

}  // namespace
}  // namespace funnel::test
