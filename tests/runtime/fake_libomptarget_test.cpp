// The fake libomptarget makes the driver calls that LLVM 19 does. Funnel is off in these tests, so
// the shim passes the calls on.
#include <algorithm>
#include <string>

#include "openmp_test.hpp"

namespace funnel::test {
namespace {

class FakeLibomptarget : public OpenMpTest {
 protected:
  FakeLibomptarget() { process.set_on(false); }

  /// The names of the directive's driver calls. `calls` has the rest.
  std::string calls_of(const omp::Directive& directive) {
    libomptarget.plugin().calls.clear();
    directive.run();
    std::string names;
    for (const fake::Call& call : calls) names += (names.empty() ? "" : " ") + call.name;
    return names;
  }

  const std::vector<fake::Call>& calls = libomptarget.plugin().calls;
};

TEST_F(FakeLibomptarget, CopiesOnlyForTheFirstAndTheLastReference) {
  x = 1;
  EXPECT_EQ(calls_of(omp::enter_data({map::to(x)})), "allocate upload record synchronize");
  EXPECT_EQ(calls_of(append(map::tofrom(x), 2)), "wait launch synchronize");
  EXPECT_EQ(x, 1);
  EXPECT_EQ(calls_of(append(map::tofrom(x).always(), 3)),
            "upload record launch wait download synchronize");
  EXPECT_EQ(x, 13);
  EXPECT_EQ(calls_of(omp::exit_data({map::from(x)})), "wait download record synchronize free");
  EXPECT_EQ(calls_of(omp::exit_data({map::from(x)})), "");
}

TEST_F(FakeLibomptarget, DeleteDropsEveryReferenceButThoseThatAreHeld) {
  EXPECT_EQ(calls_of(omp::enter_data({map::alloc(x)})), "allocate");
  EXPECT_EQ(calls_of(omp::enter_data({map::alloc(x)})), "");
  EXPECT_EQ(calls_of(omp::exit_data({map::remove(x)})), "free");

  const map::Item held = map::alloc(x).with(llvm::MapType::kHold);
  omp::enter_data({held, map::alloc(x)}).run();
  EXPECT_EQ(calls_of(omp::exit_data({map::remove(x)})), "");
  EXPECT_EQ(calls_of(omp::exit_data({held})), "free");
}

TEST_F(FakeLibomptarget, MembersSharePaddedStorage) {
  alignas(16) std::array<Word, 4> members{1, 2, 3, 4};
  const auto items = [&](std::uint64_t motion) {
    return omp::Items{map::alloc(std::span{members}.subspan(1)).within(&members),
                      map::alloc(members[1]).with(motion).within(&members).member_of(0),
                      map::alloc(members[3]).with(motion).within(&members).member_of(0)};
  };
  EXPECT_EQ(calls_of(omp::enter_data(items(llvm::MapType::kTo))),
            "allocate upload record upload record synchronize");
  EXPECT_EQ(calls.at(0).size, 32);
  EXPECT_EQ(calls.at(1).device, calls.at(0).device + 8);
  members = {};
  omp::exit_data(items(llvm::MapType::kFrom)).run();
  EXPECT_EQ(members, (std::array<Word, 4>{0, 2, 0, 4}));
  EXPECT_EQ(libomptarget.mappings(), 0);
}

TEST_F(FakeLibomptarget, AttachesAPointerOnceAndKeepsEachSidesValue) {
  Holder holder{7, &x};
  omp::enter_data({map::to(holder)}).run();
  const omp::Directive attach = omp::enter_data({map::to(x).behind(holder.target)});
  EXPECT_EQ(calls_of(attach), "wait allocate upload record upload record synchronize");
  EXPECT_EQ(calls_of(attach), "wait wait synchronize");
  EXPECT_EQ(calls_of(omp::update({map::to(holder)})), "upload upload synchronize");
  omp::target(kAppendToTarget, {map::alloc(holder)}).run();
  omp::update({map::from(holder)}).run();
  EXPECT_EQ(holder.after, 7);
  EXPECT_EQ(holder.target, &x);
  EXPECT_EQ(x, 0);
}

TEST_F(FakeLibomptarget, PacksSmallFirstprivatesIntoOneUpload) {
  const std::array<Word, 200> large{};
  const omp::Items items{map::firstprivate(x), map::firstprivate(large), map::firstprivate(y)};
  EXPECT_EQ(calls_of(omp::target(kCopy, items)),
            "allocate upload allocate upload launch synchronize free free");
  EXPECT_EQ(calls.at(1).host, host_address(&large));
  EXPECT_EQ(calls.at(4).parameters.at(1), calls.at(2).device);
  EXPECT_EQ(calls.at(4).parameters.at(3), calls.at(2).device + calls.at(2).size - sizeof y);
}

TEST_F(FakeLibomptarget, ATeamsReductionHasTwoBlocksAndOneUpload) {
  omp::enter_data({map::alloc(x)}).run();
  EXPECT_EQ(calls_of(omp::target(kReduce, {map::alloc(x), map::value(1)})),
            "allocate allocate upload launch synchronize free free");
  EXPECT_EQ(calls.at(3).parameters.front(), calls.at(0).device);
  EXPECT_EQ(calls.at(1).size, 1024 * sizeof(Word));
}

TEST_F(FakeLibomptarget, RefusesAbsentDataAndSectionsThatGrow) {
  const std::array<Word, 4> words{};
  EXPECT_THROW(omp::enter_data({map::to(words).present()}).run(), Error);
  EXPECT_THROW(omp::update({map::to(words).present()}).run(), Error);
  omp::enter_data({map::to(words[1])}).run();
  EXPECT_THROW(omp::enter_data({map::to(words)}).run(), Error);
  EXPECT_EQ(calls_of(omp::update({map::to(words)})), "");
}

}  // namespace
}  // namespace funnel::test
