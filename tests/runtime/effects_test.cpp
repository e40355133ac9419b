// What capture says that a construct did. Each expectation covers every field.
#include <ostream>

#include "openmp_test.hpp"

namespace funnel::capture {

// NOLINTNEXTLINE(misc-use-internal-linkage): GoogleTest finds it by its argument's namespace
void PrintTo(const Effects& effects, std::ostream* out) {
  *out << '{' << (effects.falls_back ? " falls_back" : "")
       << (effects.reads_host_memory ? " reads_host_memory" : "")
       << (effects.writes_host_memory ? " writes_host_memory" : "")
       << (effects.changes_mappings ? " changes_mappings" : "")
       << (effects.can_print ? " can_print" : "")
       << (effects.exposes_device_address ? " exposes_device_address" : "") << " }";
}

}  // namespace funnel::capture

namespace funnel::test {
namespace {

using capture::Effects;

const Region kPrint{[](Arguments /*arguments*/) {}, {.prints = true}};

class ConstructEffects : public OpenMpTest {
 protected:
  /// A construct has the same effects when it recurs, whether or not it then has a plan.
  static void expect_each_time(const omp::Directive& directive, const Effects& wanted) {
    for (int run = 1; run <= 3; ++run) EXPECT_EQ(directive.effects(), wanted) << "run " << run;
  }

  std::vector<Word> medium = std::vector<Word>(64 * kKiB / sizeof(Word));
  std::vector<Word> large = std::vector<Word>(kMiB / sizeof(Word));
};

TEST_F(ConstructEffects, AKernelOnPresentDataHasNone) {
  omp::enter_data({map::to(x)}).run();
  expect_each_time(omp::target(kAdd, {map::tofrom(x), map::value(1)}), {});
  expect_each_time(omp::target(kReduce, {map::tofrom(x), map::value(1)}), {});
  EXPECT_GE(count(Counter::plan_hits), 4);
}

TEST_F(ConstructEffects, OnlyARegionThatNoDeviceRunsFallsBack) {
  const llvm::DeviceNumber host = libomptarget.device_count();
  const omp::Directive region = omp::target(kAdd, {map::tofrom(x), map::value(1)});
  expect_each_time(region.on_device(host), {.falls_back = true});
  expect_each_time(omp::enter_data({map::to(x)}).on_device(host), {});
  libomptarget.is_disabled = true;
  expect_each_time(region, {.falls_back = true});
}

TEST_F(ConstructEffects, AnUploadReadsHostMemoryOnlyIfItsSourceHasNotBeenCopied) {
  const Word& in_pinned = pinned();
  omp::enter_data({map::alloc(x), map::alloc(medium), map::alloc(large), map::alloc(in_pinned)})
      .run();
  expect_each_time(omp::update({map::to(x), map::to(medium)}), {});
  expect_each_time(omp::update({map::to(large)}), {.reads_host_memory = true});
  expect_each_time(omp::update({map::to(in_pinned)}), {.reads_host_memory = true});
  expect_each_time(omp::target(kCopy, {map::alloc(x), map::to(in_pinned).always()}),
                   {.reads_host_memory = true});
  expect_each_time(omp::target(kCopy, {map::alloc(x), map::firstprivate(large)}), {});
}

TEST_F(ConstructEffects, AnUploadThatMustWaitForItsSourceReadsHostMemory) {
  std::array<Word, 2> pair{};
  append(map::tofrom(pair[0]), 1, &latch).nowait();
  // The kernel is held until the next construct has been through libomptarget.
  const std::jthread opener{[&, before = libomptarget.constructs()] {
    wait_until([&] { return libomptarget.constructs() > before || second_latch.is_open(); });
    latch.open();
  }};
  EXPECT_EQ(omp::enter_data({map::to(pair)}).effects(),
            (Effects{.reads_host_memory = true, .changes_mappings = true}));
  second_latch.open();
}

TEST_F(ConstructEffects, EachCopyBackWritesHostMemory) {
  constexpr Effects kWrites{.writes_host_memory = true};
  expect_each_time(omp::target(kAdd, {map::tofrom(y), map::value(1)}), kWrites);
  const Word& in_pinned = pinned();
  for (const map::Item& item : {map::from(x), map::from(large), map::from(in_pinned)}) {
    expect_each_time(omp::update({item}), {});
    omp::enter_data({item}).run();
    expect_each_time(omp::update({item}), kWrites);
  }
}

TEST_F(ConstructEffects, MappingsChangeOnlyWithTheFirstAndTheLastReference) {
  EXPECT_EQ(omp::enter_data({map::alloc(x)}).effects(), Effects{.changes_mappings = true});
  EXPECT_EQ(omp::enter_data({map::to(x)}).effects(), Effects{});
  EXPECT_EQ(omp::exit_data({map::from(x)}).effects(), Effects{});
  EXPECT_EQ(omp::exit_data({map::release(x)}).effects(), Effects{.changes_mappings = true});
  EXPECT_EQ(omp::exit_data({map::release(x)}).effects(), Effects{});
  expect_each_time(omp::target(kAdd, {map::to(x), map::value(1)}), {});
}

TEST_F(ConstructEffects, AKernelThatCanPrintSaysSoFromAPlanToo) {
  expect_each_time(omp::target(kPrint, {}), {.can_print = true});
  EXPECT_GE(count(Counter::plan_hits), 2);
}

TEST_F(ConstructEffects, UseDevicePtrExposesAnAddress) {
  omp::enter_data({map::alloc(x)}).run();
  const omp::Directive region = omp::enter_data({map::use_device_ptr(&x)});
  expect_each_time(region, {.exposes_device_address = true});
  EXPECT_EQ(region.run().front(), device_address(x));
  expect_each_time(omp::enter_data({map::pointer(&x)}), {});
}

}  // namespace
}  // namespace funnel::test
