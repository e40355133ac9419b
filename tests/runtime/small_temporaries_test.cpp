// The small temporaries of a run of blocking constructs, which share uploads.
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

  std::array<Word, 200> table{};
  Word wanted = 0;
};

TEST_F(SmallTemporaries, SixteenClosuresShareOneUpload) {
  hold_on_host();
  for (int run = 0; run < 40; ++run) hash(5).run();
  open_latch_late();
  EXPECT_EQ(on_device(x), wanted);
  EXPECT_EQ(count(Counter::joined_copies), 15 + 15 + 7);
}

TEST_F(SmallTemporaries, EachKernelGetsItsOwnValuesWhateverTheirSize) {
  hold_on_host();
  for (std::size_t run = 0; run < 300; ++run)
    hash(1 + (run * run % (run % 3 == 0 ? 200 : 9))).run();
  open_latch_late();
  EXPECT_EQ(on_device(x), wanted);
  EXPECT_GT(count(Counter::joined_copies), 100);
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
