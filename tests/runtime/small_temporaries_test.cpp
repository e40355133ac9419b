// The small temporaries of a run of constructs, which share uploads.
#include <numeric>

#include "openmp_test.hpp"

namespace funnel::test {
namespace {

/// (hash, table, length): mixes the table into the hash, and then overwrites it.
const Region kHashAndSpoil{[](Arguments arguments) {
  Word& hash = *arguments.pointer(0);
  for (Word& term : std::span{arguments.pointer(1), arguments.value(2)}) {
    hash = (31 * hash) + std::exchange(term, 7);
  }
}};

/// (to, from, latch): waits at the latch if there is one, and then copies a word.
const Region kCopyLate{[](Arguments arguments) {
  if (auto* const latch = arguments.pointer<Latch>(2)) latch->wait();
  *arguments.pointer(0) = *arguments.pointer(1);
}};

class SmallTemporaries : public OpenMpTest {
 protected:
  SmallTemporaries() : OpenMpTest{{.devices = 2}} {
    omp::enter_data({map::to(x)}).run();
    omp::enter_data({map::to(z)}).on_device(1).run();
    hash(1).run();
    process.pump.drain();
    restart_counts();
  }

  /// A region that gets a private copy of this many new words.
  [[nodiscard]] omp::Directive hash(std::size_t length) {
    const std::span terms = std::span{table}.first(length);
    std::iota(terms.begin(), terms.end(), wanted);
    for (const Word term : terms) wanted = (31 * wanted) + term;
    return omp::target(kHashAndSpoil,
                       {map::alloc(x), map::firstprivate(terms), map::value(length)});
  }

  /// Later blocking constructs follow a kernel on the other device, and so stay on the host.
  void hold_on_host() { append(map::alloc(z), 1, &latch).on_device(1).run(); }

  /// A closure starts an upload of its own whenever the pump happens to hold the lane's lock.
  void expect_joined(std::uint64_t most) {
    EXPECT_LE(count(Counter::joined_copies), most);
    EXPECT_GE(count(Counter::joined_copies), most / 3);
  }

  std::array<Word, 200> table{};
  Word wanted = 0;
};

TEST_F(SmallTemporaries, SixteenClosuresShareOneUpload) {
  hold_on_host();
  for (int run = 0; run < 40; ++run) hash(5).run();
  open_latch_late();
  EXPECT_EQ(on_device(x), wanted);
  expect_joined(15 + 15 + 7);
}

TEST_F(SmallTemporaries, EachKernelGetsItsOwnValuesWhateverTheirSize) {
  hold_on_host();
  for (std::size_t run = 0; run < 300; ++run)
    hash(1 + (run * run % (run % 3 == 0 ? 200 : 9))).run();
  open_latch_late();
  EXPECT_EQ(on_device(x), wanted);
  EXPECT_GT(count(Counter::joined_copies), 100);
}

TEST_F(SmallTemporaries, AChainOfTasksSharesUploadsToo) {
  hash(1).nowait({depend::inout(x)});
  omp::taskwait();
  restart_counts();
  hold_on_host();
  for (int run = 0; run < 20; ++run) hash(5).nowait({depend::inout(x)});
  open_latch_late();
  omp::taskwait();
  EXPECT_EQ(on_device(x), wanted);
  expect_joined(15 + 3);
}

TEST_F(SmallTemporaries, ATaskThatMayRunBesideTheLastUserGetsOtherMemory) {
  omp::enter_data({map::to(y)}).run();
  const auto copy_private = [](Word& to, Word value, const Latch* held_by) {
    omp::target(kCopyLate,
                {map::alloc(to), map::firstprivate(value), map::value(host_address(held_by))})
        .nowait({depend::inout(to)});
  };
  copy_private(x, 1, nullptr);
  omp::taskwait();
  copy_private(x, 2, &latch);
  process.threads->current().flush();
  dawdle();
  copy_private(y, 3, nullptr);
  open_latch_late();
  omp::taskwait();
  EXPECT_EQ(on_device(x), 2);
  EXPECT_EQ(on_device(y), 3);
}

TEST_F(SmallTemporaries, AnUploadThatHasGoneToTheDeviceTakesNoMore) {
  append(map::alloc(x), 0, &latch).run();
  wanted *= 10;
  for (int run = 0; run < 20; ++run) {
    hash(2).run();
    process.threads->current().flush();
  }
  open_latch_late();
  EXPECT_EQ(on_device(x), wanted);
  EXPECT_EQ(count(Counter::joined_copies), 0);
}

}  // namespace
}  // namespace funnel::test
