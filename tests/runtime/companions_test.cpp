// Several small uploads of one blocking construct, which travel as one command.
#include <algorithm>

#include "device_test.hpp"
#include "openmp_test.hpp"

namespace funnel::test {
namespace {

/// (result, four inputs): makes a number of the inputs' first words.
const Region kJoinFirstWords{[](Arguments arguments) {
  Word number = 0;
  for (std::size_t input = 1; input <= 4; ++input)
    number = (10 * number) + *arguments.pointer(input);
  *arguments.pointer(0) = number;
}};

/// A struct that is too large to travel inside a command.
struct LargeHolder {
  Holder holder;
  std::array<Word, 256> rest{};
};

/// `buffer` is mapped, and `wanted` is what the device should have in it.
class Companions : public OpenMpTest {
 protected:
  struct Part {
    std::size_t offset;
    std::size_t size;
  };

  Companions() {
    omp::enter_data({map::to(buffer), map::to(z)}).run();
    process.pump.drain();
    restart_counts();
  }

  /// A `target update` that gives these parts of the buffer new bytes.
  [[nodiscard]] omp::Directive update_of(const std::vector<Part>& parts) {
    ++round_;
    omp::Items items;
    for (const auto [offset, size] : parts) {
      for (std::size_t byte = offset; byte < offset + size; ++byte) {
        wanted[byte] = buffer[byte] = static_cast<std::uint8_t>(1 + ((byte + round_) % 251));
      }
      items.push_back(map::to(std::span{buffer}.subspan(offset, size)));
    }
    return omp::update(items);
  }

  /// Parts of one size, with a gap of one byte after each.
  [[nodiscard]] static std::vector<Part> row_of(std::size_t count, std::size_t size) {
    std::vector<Part> parts(count);
    for (std::size_t index = 0; index < count; ++index) parts[index] = {index * (size + 1), size};
    return parts;
  }

  [[nodiscard]] bool device_has_what_is_wanted() {
    process.pump.drain();
    const Word& first = *reinterpret_cast<const Word*>(buffer.data());
    return std::memcmp(HostRange{device_address(first)}.data(), wanted.data(), wanted.size()) == 0;
  }

  std::vector<std::uint8_t> buffer = std::vector<std::uint8_t>(512 * kKiB);
  std::vector<std::uint8_t> wanted = buffer;

 private:
  std::size_t round_ = 0;
};

// The first rounds go by the driver's copies, and the later ones by a kernel in a graph.
TEST_F(Companions, PartsOfAnySizeAndAlignmentArriveAndTheirNeighboursStay) {
  constexpr std::size_t kRounds = 48;
  for (std::size_t shift = 0; shift < kRounds; ++shift) {
    update_of({{shift, 1025 + shift}, {2000 + shift, 1 + shift}, {3000 - shift, 4097}}).run();
    ASSERT_TRUE(device_has_what_is_wanted()) << shift;
  }
  EXPECT_EQ(count(Counter::joined_copies), 2 * kRounds);
  EXPECT_GT(count(Counter::graph_copies), 0);
  EXPECT_LT(count(Counter::graph_copies), kRounds);
}

TEST_F(Companions, TheSourcesMayChangeAsSoonAsTheConstructHasReturned) {
  append(map::alloc(z), 1, &latch).run();
  update_of(row_of(3, 2000)).run();
  std::ranges::fill(buffer, 0);
  open_latch_late();
  EXPECT_TRUE(device_has_what_is_wanted());
  EXPECT_EQ(count(Counter::joined_copies), 2);
  EXPECT_EQ(count(Counter::early_returns), 2);
  EXPECT_EQ(count(Counter::upload_waits), 0);
}

TEST_F(Companions, SmallPartsOfWholeWordsTravelInsideOneCommand) {
  constexpr std::size_t kRounds = 24;
  for (std::size_t round = 0; round < kRounds; ++round) {
    // The third overwrites a word of the first. The fourth is not whole words, so it ends the run.
    update_of({{8, 40}, {1024, 400}, {16, 8}, {20, 8}, {24, 8}, {2048, 512}}).run();
    ASSERT_TRUE(device_has_what_is_wanted()) << round;
  }
  EXPECT_EQ(count(Counter::inline_copies), 6 * kRounds);
  EXPECT_EQ(count(Counter::joined_copies), 2 * kRounds);
}

TEST_F(Companions, TheThirteenthPartStartsAnotherCommand) {
  constexpr std::size_t kRounds = 24;
  for (std::size_t round = 0; round < kRounds; ++round) {
    update_of(row_of(26, 1100)).run();
    ASSERT_TRUE(device_has_what_is_wanted()) << round;
  }
  EXPECT_EQ(count(Counter::joined_copies), (11 + 11 + 1) * kRounds);
}

TEST_F(Companions, OneCommandTakesABoundedNumberOfBytes) {
  update_of(row_of(4, 120 * kKiB)).run();
  EXPECT_TRUE(device_has_what_is_wanted());
  EXPECT_EQ(count(Counter::joined_copies), 2);
}

TEST_F(Companions, PartsThatOverlapGoOneAfterTheOther) {
  for (const Part last : {Part{0, 2001}, Part{3999, 8}, Part{4500, 1501}, Part{7999, 8}}) {
    restart_counts();
    update_of({{2000, 2000}, {6000, 2000}, last}).run();
    EXPECT_TRUE(device_has_what_is_wanted());
    EXPECT_EQ(count(Counter::joined_copies), 1) << last.offset;
  }
  restart_counts();
  update_of({{2000, 2000}, {4000, 8}, {0, 2000}}).run();
  EXPECT_TRUE(device_has_what_is_wanted());
  EXPECT_EQ(count(Counter::joined_copies), 2);
}

TEST_F(Companions, APointerIsAttachedAfterItsStructHasArrived) {
  omp::enter_data({map::to(x)}).run();
  const LargeHolder large{{1, &x}};
  for (int run = 0; run < 3; ++run) {
    omp::target(kAppendToTarget, {map::alloc(large), map::to(large).member_of(0),
                                  map::to(x).behind(large.holder.target).member_of(0)})
        .run();
  }
  EXPECT_EQ(on_device(x), 111);
  EXPECT_EQ(count(Counter::plan_hits), 2);
  EXPECT_EQ(count(Counter::joined_copies), 0);
}

// The one command that fills the shared block would overwrite the scalar that went ahead of it.
TEST_F(Companions, AScalarInASharedBlockIsNone) {
  const std::vector<Word> table(256, 1);
  const std::vector<Word> bulk(400 * kKiB / sizeof(Word), 3);
  x = 2;
  for (y = 4; y <= 5; ++y) {
    omp::target(kJoinFirstWords,
                {map::alloc(z), map::to(table), map::to(x), map::to(bulk), map::to(y)})
        .run();
    EXPECT_EQ(on_device(z), 1230 + y);
  }
  EXPECT_EQ(count(Counter::plan_hits), 1);
}

TEST_F(Companions, AValueThatIsTooLargeToStageHasNone) {
  const std::vector<Word> bulk(300 * kKiB / sizeof(Word), 1);
  std::vector<Word> table(256);
  x = 3;
  y = 4;
  for (const Word digit : {2U, 5U}) {
    table.front() = digit;
    omp::target(kJoinFirstWords,
                {map::alloc(z), map::firstprivate(bulk), map::to(table), map::to(x), map::to(y)})
        .run();
    EXPECT_EQ(on_device(z), 1034 + (100 * digit));
  }
  EXPECT_EQ(count(Counter::plan_hits), 1);
}

TEST_F(Companions, ASourceThatATaskHasYetToWriteIsNone) {
  const std::vector<Word> table(256);
  append_task(x, 7, &latch);
  omp::enter_data({map::to(table), map::to(x)}).run();
  open_latch_late();
  EXPECT_EQ(on_device(x), 7);
  EXPECT_EQ(count(Counter::joined_copies), 0);
}

// Storage that no construct has allocated may be constant memory, which a kernel cannot write.
TEST_F(Companions, AssociatedStorageNeitherIsNorHasOne) {
  const std::vector<Word> table(256);
  const memory::Block block = process.platform->target(0)->device.memory.allocate(2 * kKiB);
  ASSERT_EQ(omp::associate(table, block.address), 0);
  const std::span part = std::span{buffer}.first(2 * kKiB);
  omp::update({map::to(part), map::to(table)}).run();
  omp::update({map::to(table), map::to(part)}).run();
  EXPECT_EQ(count(Counter::staged_copies), 4);
  EXPECT_EQ(count(Counter::joined_copies), 0);
  process.pump.drain();
}

TEST_F(Companions, ATaskHasNone) {
  update_of(row_of(3, 2000)).nowait();
  omp::taskwait();
  EXPECT_TRUE(device_has_what_is_wanted());
  EXPECT_EQ(count(Counter::joined_copies), 0);
}

class Scatters : public DeviceTest {};

// The emulator copies each part at one go, and so would not notice a grid that is too small.
TEST_F(Scatters, TheGridHasARowForEachPartAndAThreadForSixteenBytesOfTheLargest) {
  const std::span bytes = std::as_bytes(std::span{cells});
  for (const std::size_t largest : {4096U, 4097U, 40'000U}) {
    const auto upload = transfer(Direction::to_device, Route::staged, bytes.first(2000), 0);
    for (const std::size_t size : {largest, std::size_t{1}}) {
      upload->companions.push_back({{0, size}, 0, device.staging.take(size)});
    }
    const auto scatter = device.copy_kernels.launch_for(*upload);
    const driver::Geometry grid = scatter ? scatter->launch.geometry : driver::Geometry{};
    EXPECT_EQ(grid.blocks_y, 3);
    EXPECT_GE(16 * grid.blocks * grid.threads, largest);
    EXPECT_LT(16 * (grid.blocks - 1) * grid.threads, largest);
  }
}

}  // namespace
}  // namespace funnel::test
