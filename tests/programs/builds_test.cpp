// Funnel reaches libomptarget however that has been built.
#include "harness.hpp"

namespace funnel::test {
namespace {

Outcome run_with_stand_in(const std::string& form) {
  const std::string folder = program("../lib/stand-ins/");
  return run({program("probe-stand-in")},
             {{"FUNNEL_DRIVER", "emulator"},
              {"LD_LIBRARY_PATH", folder + form + ":" + folder + "driver"}});
}

TEST(AnotherLibomptarget, GetsTheShimWhileTheProgramKeepsTheDriver) {
  for (const char* form : {"opens", "links"}) {
    const Outcome outcome = run_with_stand_in(form);
    EXPECT_EQ(outcome.status, 0) << form << ": " << outcome;
    EXPECT_EQ(outcome.err, "") << form;
    EXPECT_EQ(outcome.out,
              "libomptarget: Funnel emulator 0, pool 0, own search path\nprogram: 7 devices\n")
        << form;
  }
}

TEST(AnotherLibomptarget, IsRefusedIfItWouldCallTheDriverPastTheShim) {
  const Outcome outcome = run_with_stand_in("unknown");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, testing::HasSubstr("libomptarget calls cuCtxResetPersistingL2Cache"));
}

}  // namespace
}  // namespace funnel::test
