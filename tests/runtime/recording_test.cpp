// Constructs that pass through libomptarget, which cleans up before their commands have run.
#include <algorithm>
#include <numeric>
#include <random>

#include "fake/data_mover.hpp"
#include "openmp_test.hpp"

namespace funnel::test {
namespace {

/// (words, count, term): each word becomes three times itself, and the term.
const Region kStepAll{[](Arguments arguments) {
  for (Word& word : std::span{arguments.pointer(0), arguments.value(1)}) {
    word = (3 * word) + arguments.value(2);
  }
}};

class Recordings : public OpenMpTest {
 protected:
  /// Each task that depends on `z` is then queued before any of them runs, until `latch` is opened.
  void hold_the_queue() { append_task(z, 1, &latch); }

  /// Sends the words to the device and back three times, with nothing but their addresses to order
  /// the copies.
  void expect_round_trips(std::span<Word> words) {
    std::ranges::fill(words, 0);
    hold_the_queue();
    for (const Word term : {1U, 2U, 3U}) {
      omp::target(kStepAll, {map::tofrom(words), map::value(words.size()), map::value(term)})
          .nowait(term == 1 ? depend::List{inout(z)} : depend::List{});
    }
    finish_tasks();
    EXPECT_EQ(std::ranges::count(words, 9 + 6 + 3), words.size());
    EXPECT_EQ(count(Counter::inline_waits), 0);
  }
};

TEST_F(Recordings, CopiesOfSmallDataKeepTheirOrder) { expect_round_trips({&x, 1}); }

TEST_F(Recordings, CopiesOfDataForAStagingBufferKeepTheirOrder) {
  std::vector<Word> words(64 * kKiB / sizeof(Word));
  expect_round_trips(words);
}

TEST_F(Recordings, CopiesOfLargeDataKeepTheirOrder) {
  std::vector<Word> words(3 * kMiB / sizeof(Word));
  expect_round_trips(words);
}

TEST_F(Recordings, CopiesOfPinnedDataKeepTheirOrder) {
  expect_round_trips(pinned<std::array<Word, 100>>());
}

TEST_F(Recordings, AnUploadFollowsSeveralCopiesBackThatEachWriteAPart) {
  std::array<Word, 2> pair{};
  hold_the_queue();
  append(map::tofrom(pair[0]), 1).nowait({in(z)});
  append(map::tofrom(pair[1]), 2).nowait({in(z)});
  omp::target(kStepAll, {map::tofrom(pair), map::value(2), map::value(0)}).nowait();
  finish_tasks();
  EXPECT_EQ(pair, (std::array<Word, 2>{3, 6}));
}

TEST_F(Recordings, FirstprivatesOfEverySizeAreCopiedAtCreation) {
  constexpr std::array kSizes{sizeof(Word), 8 * kKiB, kMiB};
  std::array<Word, kSizes.size()> seen{};
  // The body's first run would wait for the queue.
  omp::target(kCopy, {map::from(y), map::firstprivate(x)}).nowait();
  hold_the_queue();
  for (std::size_t index = 0; index < kSizes.size(); ++index) {
    std::vector<Word> table(kSizes.at(index) / sizeof(Word), index + 1);
    omp::target(kCopy, {map::from(seen.at(index)), map::firstprivate(table)}).nowait({in(z)});
    table.front() = 0;
  }
  finish_tasks();
  EXPECT_EQ(seen, (std::array<Word, 3>{1, 2, 3}));
}

TEST_F(Recordings, ALambdasCapturedPointerIsTranslated) {
  omp::enter_data({map::to(x)}).run();
  for (const Word digit : {1U, 2U, 3U}) {
    const Holder lambda{digit, &x};
    omp::target(kAppendToTarget,
                {map::firstprivate(lambda), map::captured(lambda.target).member_of(0)})
        .nowait({inout(x)});
  }
  EXPECT_EQ(on_device(x), 123);
  EXPECT_EQ(x, 0);
}

TEST_F(Recordings, ACopyBackLeavesAttachedPointersAlone) {
  Holder holder{7, &x};
  hold_the_queue();
  for (int task = 0; task < 3; ++task) {
    omp::target(kAppendToTarget, {map::alloc(holder), map::tofrom(holder).member_of(0),
                                  map::tofrom(x).behind(holder.target).member_of(0)})
        .nowait({inout(z)});
  }
  finish_tasks();
  EXPECT_EQ(x, 777);
  EXPECT_EQ(holder.after, 777);
  EXPECT_EQ(holder.target, &x);
}

TEST_F(Recordings, UpdatesKeepAPointerThatWasAttachedWhileFunnelWasOff) {
  Holder holder{0, &x};
  process.set_on(false);
  omp::enter_data({map::to(holder), map::to(x).behind(holder.target)}).run();
  process.set_on(true);
  for (const Word digit : {1U, 2U}) {
    holder.before = digit;
    omp::update({map::to(holder)}).nowait({inout(holder)});
    omp::target(kAppendToTarget, {map::alloc(holder)}).nowait({inout(holder)});
    omp::update({map::from(holder)}).run({inout(holder)});
    EXPECT_EQ(holder.target, &x);
  }
  EXPECT_EQ(holder.after, 12);
  EXPECT_EQ(x, 0);
}

TEST_F(Recordings, AMapperRunsAfterTheCopiesThatWriteItsStruct) {
  Holder holder{7, &x};
  z = host_address(&y);
  append(map::tofrom(x), 1).nowait({inout(holder)});
  // This task makes the holder point to y.
  omp::target(kCopy, {map::from(holder.target), map::to(z)}).nowait({inout(holder)});
  omp::target(kAppendToTarget, {map::tofrom(holder).mapped_by(map_holder)}).nowait({inout(holder)});
  omp::taskwait();
  EXPECT_EQ(x, 1);
  EXPECT_EQ(y, 7);
  EXPECT_EQ(holder.target, &y);
  EXPECT_EQ(libomptarget.mappings(), 0);
}

TEST_F(Recordings, APointerIsAttachedAfterTheCopyThatWritesIt) {
  Holder holder{7, &x};
  omp::enter_data({map::to(y)}).run();
  z = host_address(&y);
  append(map::tofrom(x), 1).nowait({inout(holder)});
  omp::target(kCopy, {map::from(holder.target), map::to(z)}).nowait({inout(holder)});
  omp::target(kAppendToTarget, {map::alloc(holder), map::to(holder).member_of(0),
                                map::alloc(y).behind(holder.target).member_of(0)})
      .nowait({inout(holder)});
  EXPECT_EQ(on_device(y), 7);
}

TEST_F(Recordings, AStridedUpdateMovesItsElementsAndNoOthers) {
  std::vector<Word> words(200, 1);
  const std::array<fake::Dimension, 2> odd_ones{{{0, 100, 2 * sizeof(Word)}, {1, 1, sizeof(Word)}}};
  map::Item item = map::from(words).with(llvm::MapType::kNonContiguous);
  item.range = {host_address(&odd_ones), odd_ones.size()};
  omp::enter_data({map::to(words)}).nowait({inout(words)});
  omp::target(kStepAll, {map::alloc(words), map::value(words.size()), map::value(0)})
      .nowait({inout(words)});
  omp::update({item}).run({inout(words)});
  for (std::size_t index = 0; index < words.size(); ++index) {
    EXPECT_EQ(words[index], index % 2 == 1 ? 3 : 1);
  }
}

TEST_F(Recordings, FreedMemoryIsNotReusedWhileAKernelMayWriteIt) {
  append(map::to(x), 1, &latch).nowait();
  y = 5;
  omp::enter_data({map::to(y)}).nowait();
  dawdle();
  finish_tasks();
  EXPECT_EQ(on_device(y), 5);
}

TEST_F(Recordings, WaitsAreRealWhileLibomptargetServesKernels) {
  libomptarget.serves_kernels = true;
  append_task(x, 1);
  EXPECT_EQ(x, 1);
}

// libomptarget reads results back while it loads an image.
TEST(FirstConstruct, IsCompleteWhenItHasLoadedTheImage) {
  Word word = 0;
  const fake::Process process{{}};
  omp::target(kAppend, {map::tofrom(word), map::value(1), map::value(0)}).nowait();
  EXPECT_EQ(word, 1);
}

/// Runs random constructs on overlapping parts of a few arrays, and returns what the host then has.
std::vector<Word> run_random_constructs(unsigned seed, bool as_tasks) {
  constexpr std::array<std::size_t, 4> kLengths{1, 6, 700, 40'000};
  std::vector<Word> all(std::reduce(kLengths.begin(), kLengths.end()));
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::span<Word>> arrays;
  arrays.reserve(kLengths.size());
  for (const std::size_t length : kLengths) {
    arrays.emplace_back(arrays.empty() ? all.data() : std::to_address(arrays.back().end()), length);
  }
  std::mt19937 random{seed};
  const auto run = [&](const omp::Directive& directive, std::span<Word> array) {
    as_tasks ? directive.nowait({inout(array)}) : void(directive.run());
  };
  for (int step = 0; step < 150; ++step) {
    const std::span<Word> array = arrays[random() % arrays.size()];
    const std::span<Word> part = array.subspan(random() % array.size());
    const auto step_all = [&](const map::Item& item) {
      return omp::target(kStepAll, {item, map::value(item.range.size / sizeof(Word)),
                                    map::value(static_cast<Word>(step))});
    };
    const std::array choices{omp::enter_data({map::to(array)}),
                             omp::enter_data({map::to(array).always()}),
                             omp::exit_data({map::from(array)}),
                             omp::exit_data({map::remove(array)}),
                             omp::update({map::to(part)}),
                             omp::update({map::from(part)}),
                             step_all(map::tofrom(array)),
                             step_all(map::tofrom(part)),
                             step_all(map::to(part)),
                             step_all(map::tofrom(part).always()),
                             omp::target(kReduce, {map::tofrom(part[0]), map::value(1)})};
    run(choices.at(random() % choices.size()), array);
  }
  for (const std::span<Word> array : arrays) {
    run(omp::update({map::from(array)}), array);
    run(omp::exit_data({map::remove(array)}), array);
  }
  omp::taskwait();
  return all;
}

TEST_F(Recordings, RandomTasksGiveWhatLibomptargetGivesByItself) {
  for (unsigned seed = 1; seed <= 4; ++seed) {
    process.set_on(false);
    const std::vector<Word> wanted = run_random_constructs(seed, false);
    process.set_on(true);
    process.pump.set_submits(seed % 2 == 0);
    EXPECT_TRUE(run_random_constructs(seed, true) == wanted) << "seed " << seed;
  }
  EXPECT_EQ(count(Counter::slow_path_tasks), 0);
}

}  // namespace
}  // namespace funnel::test
