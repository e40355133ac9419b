// What the runtime makes of its inputs: settings, images, and a construct's launch clauses.
#include <elf.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <map>
#include <string>

#include "llvm/binary.hpp"
#include "llvm/image.hpp"
#include "llvm/kernel.hpp"
#include "process/settings.hpp"
#include "support/bytes.hpp"
#include "support/error.hpp"
#include "support/processor.hpp"

namespace funnel::test {
namespace {

Settings settings_from(const std::map<std::string, const char*>& variables) {
  return read_settings([&](const char* name) {
    const auto found = variables.find(name);
    return found != variables.end() ? found->second : nullptr;
  });
}

void expect_refusal(const char* name, const char* value, const auto& message) {
  const auto read = [&] { return settings_from({{name, value}}); };
  EXPECT_THAT(read, testing::ThrowsMessage<Error>(message)) << value;
}

TEST(Settings, EmptyValuesMeanTheDefaults) {
  const Settings settings = settings_from({{"FUNNEL_MODE", ""}, {"FUNNEL_EMULATOR_SEED", ""}});
  EXPECT_EQ(settings.mode, Mode::per_thread);
  EXPECT_FALSE(settings.driver || settings.emulator.seed || settings.synchronous);
  EXPECT_EQ(settings.statistics_file, "");
  EXPECT_EQ(settings.early_return, EarlyReturnSetting::automatic);
}

TEST(Settings, AreRead) {
  const Settings settings = settings_from({{"FUNNEL_MODE", "master-only"},
                                           {"FUNNEL_DRIVER", "emulator"},
                                           {"FUNNEL_SYNC", "1"},
                                           {"FUNNEL_EARLY_RETURN", "on"},
                                           {"FUNNEL_STATS", "counts.json"},
                                           {"FUNNEL_EMULATOR_SEED", "0"},
                                           {"FUNNEL_EMULATOR_DEVICES", "3"},
                                           {"FUNNEL_EMULATOR_MEMORY", "5"}});
  EXPECT_EQ(settings.mode, Mode::master_only);
  EXPECT_EQ(settings.driver, DriverKind::emulator);
  EXPECT_TRUE(settings.synchronous);
  EXPECT_EQ(settings.early_return, EarlyReturnSetting::on);
  EXPECT_EQ(settings.statistics_file, (std::filesystem::current_path() / "counts.json").string());
  EXPECT_EQ(settings.emulator.seed, 0U);
  EXPECT_EQ(settings.emulator.devices, 3);
  EXPECT_EQ(settings.emulator.memory, 5 * kMiB);
}

TEST(Settings, AnUnknownChoiceIsRefusedWithTheValidOnes) {
  expect_refusal(
      "FUNNEL_MODE", "fast",
      "FUNNEL_MODE=fast is not known; the valid choices are per-thread, master-only, off");
  expect_refusal("FUNNEL_DRIVER", "none",
                 "FUNNEL_DRIVER=none is not known; the valid choices are nvidia, emulator");
  expect_refusal("FUNNEL_EARLY_RETURN", "1",
                 "FUNNEL_EARLY_RETURN=1 is not known; the valid choices are auto, off, on");
}

TEST(Settings, ABadNumberIsRefusedWithTheRange) {
  for (const char* value : {"0", "17", "-1", "2x", " 2", "1.5", "99999999999999999999"}) {
    expect_refusal("FUNNEL_EMULATOR_DEVICES", value,
                   testing::HasSubstr("give a whole number from 1 to 16"));
  }
}

/// A cubin for sm_90 as CUDA 13 writes it, with one kernel environment.
struct Cubin {
  Cubin() {
    std::memcpy(header.e_ident, ELFMAG, SELFMAG);
    header.e_ident[EI_ABIVERSION] = 8;
    header.e_machine = EM_CUDA;
    header.e_flags = 0x06005a04;
    header.e_shoff = offsetof(Cubin, sections);
    header.e_shnum = 4;
    sections[1].sh_type = SHT_SYMTAB;
    sections[1].sh_offset = offsetof(Cubin, symbol);
    sections[1].sh_size = sizeof symbol;
    sections[1].sh_link = 2;
    sections[2].sh_offset = offsetof(Cubin, names);
    sections[3].sh_type = SHT_PROGBITS;
    sections[3].sh_offset = offsetof(Cubin, environment) - 8;
    symbol.st_shndx = 3;
    symbol.st_value = 8;
    environment.most_threads = 96;
  }

  [[nodiscard]] llvm::Image image() const { return std::as_bytes(std::span{this, 1}); }

  Elf64_Ehdr header{};
  std::array<Elf64_Shdr, 4> sections{};
  Elf64_Sym symbol{};
  char names[28] = "step_kernel_environment";
  llvm::KernelEnvironment environment{};
};

TEST(Images, AreToldApart) {
  Cubin elf;
  EXPECT_EQ(llvm::kind_of(elf.image()), llvm::ImageKind::cubin);
  EXPECT_EQ(llvm::kind_of(elf.image().first(10)), llvm::ImageKind::other);
  elf.header.e_machine = processor::kElfMachine;
  EXPECT_EQ(llvm::kind_of(elf.image()), llvm::ImageKind::host);
  elf.header.e_machine = EM_AMDGPU;
  EXPECT_EQ(llvm::kind_of(elf.image()), llvm::ImageKind::other);
  EXPECT_EQ(llvm::kind_of(std::as_bytes(std::span{"BC\xc0\xde"})), llvm::ImageKind::bitcode);
  EXPECT_EQ(llvm::kind_of({}), llvm::ImageKind::other);
}

TEST(Images, OnlyTheFlagsOfANewHeaderAreRepaired) {
  Cubin cubin;
  EXPECT_EQ(llvm::architecture_of(cubin.image()), 90);
  const auto repaired = llvm::with_readable_header(cubin.image());
  // LLVM 21 and 22 read the new header, and would misread a repaired one.
  if (__clang_major__ < 21) cubin.header.e_flags = 0x55a;
  if (__clang_major__ == 20) cubin.header.e_ident[EI_ABIVERSION] = 7;
  EXPECT_TRUE(std::ranges::equal(repaired, cubin.image()));
}

TEST(Images, AnOldHeaderIsLeftAsItIs) {
  Cubin cubin;
  cubin.header.e_ident[EI_ABIVERSION] = 7;
  cubin.header.e_flags = 0x00500550;
  EXPECT_EQ(llvm::architecture_of(cubin.image()), 80);
  EXPECT_TRUE(std::ranges::equal(llvm::with_readable_header(cubin.image()), cubin.image()));
}

TEST(Images, AKernelEnvironmentIsFoundByItsWholeName) {
  const Cubin cubin;
  const auto found = llvm::kernel_environment(llvm::Cubin{cubin.image()}, "step");
  EXPECT_EQ(found.value_or(llvm::KernelEnvironment{}).most_threads, 96);
  EXPECT_FALSE(llvm::kernel_environment(llvm::Cubin{cubin.image()}, "ste"));
}

TEST(Images, ATruncatedImageIsNotReadBeyondItsEnd) {
  const Cubin cubin;
  for (std::size_t size = 0; size < sizeof cubin; ++size) {
    const auto part = cubin.image().first(size);
    const std::vector copy(part.begin(), part.end());
    EXPECT_FALSE(llvm::kernel_environment(llvm::Cubin{copy}, "step")) << size;
  }
}

/// Blocks, and threads in each.
using Grid = std::pair<std::uint32_t, std::uint32_t>;

Grid grid_for(llvm::GridRequest request, std::uint8_t mode = llvm::KernelEnvironment::kSpmd,
              std::int32_t kernel_limit = 0) {
  llvm::KernelEnvironment environment{};
  environment.execution_mode = mode;
  environment.most_threads = kernel_limit;
  const driver::Geometry geometry = llvm::GridRule{environment, 1024}(request);
  EXPECT_EQ(geometry.shared_bytes, request.dynamic_memory);
  return {geometry.blocks, geometry.threads};
}

TEST(GridRule, AShortLoopIsSpreadOverSmallBlocks) {
  EXPECT_EQ(grid_for({.trip_count = 1}), Grid(1, 32));
  EXPECT_EQ(grid_for({.trip_count = 1000}), Grid(32, 32));
  EXPECT_EQ(grid_for({.trip_count = 102400}), Grid(3200, 32));
  EXPECT_EQ(grid_for({.trip_count = 102401}), Grid(1601, 64));
  EXPECT_EQ(grid_for({.trip_count = 300000}), Grid(2344, 128));
}

TEST(GridRule, ALongOrUnknownLoopGetsTheDefaultGrid) {
  EXPECT_EQ(grid_for({.trip_count = std::uint64_t{1} << 40U}), Grid(3200, 128));
  EXPECT_EQ(grid_for({.dynamic_memory = 64}), Grid(3200, 128));
}

TEST(GridRule, ClausesHoldWithinTheLimitsOfKernelAndDevice) {
  EXPECT_EQ(grid_for({.teams = 5000, .trip_count = 10}), Grid(5000, 128));
  EXPECT_EQ(grid_for({.thread_limit = 256, .trip_count = 1000}), Grid(4, 256));
  EXPECT_EQ(grid_for({.teams = 2, .thread_limit = 4096}), Grid(2, 1024));
  EXPECT_EQ(grid_for({.teams = 2}, llvm::KernelEnvironment::kSpmd, 96), Grid(2, 96));
}

TEST(GridRule, AGenericKernelGetsABlockForEachIterationAndOneMoreWarp) {
  EXPECT_EQ(grid_for({.thread_limit = 64, .trip_count = 100}, llvm::KernelEnvironment::kGeneric),
            Grid(100, 96));
}

}  // namespace
}  // namespace funnel::test
