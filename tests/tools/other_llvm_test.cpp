// The `funnel` command and programs of another LLVM. Those here only link a library of the right
// name; tests/install/beside has real ones.
#include "tools/mock_machine.hpp"

namespace funnel::test {
namespace {

class OtherLlvm : public MockMachine {
 protected:
  static constexpr int kOther = __clang_major__ == 19 ? 22 : 19;

  /// Makes ./solver, which prints what has been preloaded.
  void build_solver_for(int version) {
    write("solver.c", R"(
      #include <stdio.h>
      #include <stdlib.h>
      int main(void) { fputs(getenv("LD_PRELOAD") ? getenv("LD_PRELOAD") : "nothing", stdout); })");
    ASSERT_THAT(shell(R"("$CLANG" -shared -xc /dev/null -Wl,-soname,$NAME -o $NAME &&
                         "$CLANG" solver.c -Wl,--no-as-needed,-rpath,'$ORIGIN' ./$NAME -o solver)",
                      {{"NAME", "libomptarget.so." + std::to_string(version) + ".1"}}),
                SucceedsQuietly());
  }

  /// Runs a line of shell on a machine that has no other build of Funnel but the mock.
  Outcome alone(const std::string& line) {
    return shell(
        R"sh(mkdir -p mocks; ln -sf "$(command -v env)" mocks; PATH=$PWD/mocks F=$BIN/funnel
    )sh" +
        line);
  }

  const std::string other_ = "funnel-" + std::to_string(kOther);
};

TEST_F(OtherLlvm, ItsOwnCommandGetsTheWholeLine) {
  build_solver_for(kOther);
  write_script("mocks/" + other_, R"(printf '<%s>' "$@" "$LD_PRELOAD"; exit 7)");
  const Outcome ran = alone("$F run --mode off -- ./solver 'a b'");
  EXPECT_EQ(ran.status, 7);
  EXPECT_EQ(ran.out, "<run><--mode><off><--><./solver><a b><>");
  EXPECT_EQ(alone("$F run env A=1 ./solver").out, "<run><env><A=1><./solver><>");
  EXPECT_EQ(alone("$F doctor --json solver").out, "<doctor><--json><solver><>");
  EXPECT_EQ(alone("$F compare ./solver").out, "<compare><./solver><>");
  EXPECT_THAT(alone("$F run env").out, HasSubstr("libfunnel.so"));
}

TEST_F(OtherLlvm, WithoutThatTheProgramRunsAloneAndTheUserLearnsHowToGetIt) {
  build_solver_for(kOther);
  const std::string remedy = "-DFUNNEL_LLVM=" + std::to_string(kOther);
  const Outcome ran = alone("$F run ./solver");
  EXPECT_THAT(ran, FailsWith(0, remedy));
  EXPECT_EQ(ran.out, "nothing");
  EXPECT_THAT(alone("$F doctor solver"), Prints(1, "libomptarget +failure[^\n]*\n[^\n]*" + remedy));
}

TEST_F(OtherLlvm, ALinkToTheWrongBuildIsFollowedOnlyOnce) {
  build_solver_for(kOther);
  ASSERT_THAT(shell(R"(mkdir mocks; ln -s "$BIN/funnel" mocks/)" + other_), SucceedsQuietly());
  EXPECT_THAT(alone("$F run ./solver"), FailsWith(0, "runs without Funnel"));
}

TEST_F(OtherLlvm, OneThatNoFunnelServesIsNamed) {
  build_solver_for(18);
  EXPECT_THAT(alone("$F run ./solver"), FailsWith(0, "for LLVM 19 to 22 only"));
}

TEST_F(OtherLlvm, OneBetweenTheTestedOnesGetsTheSameRemedy) {
  const int version = __clang_major__ == 20 ? 21 : 20;
  build_solver_for(version);
  EXPECT_THAT(alone("$F run ./solver"), FailsWith(0, "-DFUNNEL_LLVM=" + std::to_string(version)));
}

}  // namespace
}  // namespace funnel::test
