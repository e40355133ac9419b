// funnel-flang, used as a makefile would use it. The programs run on the emulator.
#include <filesystem>

#include "fortran.hpp"
#include "tools/workspace.hpp"

namespace funnel::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// `add` has the only target task, and its kernel calls `term`, which is in another file.
constexpr const char* kTerms = R"(
module terms
contains
  integer function term()
    use omp_lib
    !$omp declare target
    term = merge(0, 22, omp_is_initial_device())
  end function
end module
)";

constexpr const char* kAdding = R"(
module adding
  use terms
contains
  subroutine add(x) bind(c)
    integer :: x
    !$omp target nowait depend(inout: x) map(tofrom: x)
    x = x + term()
    !$omp end target
    !$omp taskwait
  end subroutine
end module
)";

constexpr const char* kMain = R"(
use adding
use funnel
integer :: x = 20
call add(x)
if (x /= 42 .or. funnel_statistic("tasks") /= 1) error stop 1
end
)";

class Flang : public Workspace {
 protected:
  void SetUp() override {
    if (!kWhyNoFortran.empty()) GTEST_SKIP() << kWhyNoFortran;
    if (!std::filesystem::exists(program("funnel-flang")))
      GTEST_SKIP() << "a bundle has no compilers";
    write("terms.f90", kTerms);
    write("adding.f90", kAdding);
    write("main.f90", kMain);
  }

  /// Runs shell commands in the test's folder, with the wrappers on PATH.
  [[nodiscard]] Outcome shell(const std::string& commands) const {
    return run(
        {"bash", "-ec", R"(cd "$1"; PATH=$2:$PATH; )" + commands, "-", path("."), program(".")});
  }

  /// Expects that the commands quietly make a.out, and that its task runs under Funnel.
  void expect_builds(const std::string& commands) const {
    std::filesystem::remove(path("a.out"));
    ASSERT_THAT(shell(commands), SucceedsQuietly()) << commands;
    expect_one_task_through_funnel({path("a.out")});
  }
};

TEST_F(Flang, BuildsSeveralSourcesAtEachLevel) {
  for (const std::string level : {"", "-O1 -lstdc++", "-O2 -g", "-O3 -march=native -Werror"}) {
    expect_builds("funnel-flang " + level + " terms.f90 adding.f90 main.f90");
  }
}

TEST_F(Flang, CanLeaveOutTheEmulatorsImage) {
  ASSERT_THAT(shell("funnel-flang -O2 -fno-funnel-emulator terms.f90 adding.f90 main.f90"),
              SucceedsQuietly());
  EXPECT_THAT(shell("FUNNEL_DRIVER=emulator ./a.out"), FailsWith(1, "the emulator needs an image"));
  EXPECT_THAT(shell("funnel fit a.out").out, HasSubstr("add"));
}

TEST_F(Flang, LinksObjectsWhateverTheirLevelsAre) {
  ASSERT_THAT(shell("mkdir m; funnel-flang -O0 -g -c terms.f90 adding.f90 -J m; "
                    "funnel-flang -O3 -Im -c main.f90 -o first.o"),
              SucceedsQuietly());
  expect_builds("funnel-flang first.o terms.o adding.o");
  expect_builds("funnel-flang -O2 -Im terms.o main.f90 adding.o");
}

TEST_F(Flang, TakesDeviceCodeFromLibraries) {
  ASSERT_THAT(shell("funnel-flang -O2 -fPIC -c terms.f90 adding.f90 main.f90"), SucceedsQuietly());
  expect_builds("ar rc libstatic.a terms.o adding.o; funnel-flang main.o -L. -lstatic");
  expect_builds(
      "funnel-flang -shared terms.o adding.o -o libshared.so; "
      "funnel-flang main.o -L. -lshared -Wl,-rpath,$PWD");
}

TEST_F(Flang, KernelsCallFunctionsFromC) {
  write("terms.f90", R"(
module terms
  interface
    integer function term() bind(c)
      !$omp declare target
    end function
  end interface
end module
)");
  write("term.c", R"(
#include <omp.h>
#pragma omp begin declare target
int term(void) { return omp_is_initial_device() ? 0 : 22; }
#pragma omp end declare target
)");
  expect_builds("funnel-cc -O2 -c term.c; funnel-flang -O2 terms.f90 adding.f90 main.f90 term.o");
}

TEST_F(Flang, ItsObjectsLinkIntoAProgramInC) {
  write("main.c", R"(
void add(int* x);
int main(void) {
  int x = 10;
#pragma omp target map(tofrom : x)
  x *= 2;
  add(&x);
  return x == 42 ? 0 : 1;
}
)");
  expect_builds(
      "funnel-flang -O2 -c terms.f90 adding.f90; "
      "funnel-cc -O2 main.c terms.o adding.o -lflang_rt.runtime -lm");
}

TEST_F(Flang, PreprocessesAndReadsFixedForm) {
  write("my $ources/\"main\".F", R"(
      use adding
      integer x
      x = START
#if _OPENMP >= 202111
      call add(
     &  x)
#endif
      if (x .ne. 42) error stop 1
      end
)");
  expect_builds("funnel-flang -DSTART=20 terms.f90 adding.f90 my*/*.F");
  const Outcome preprocessed = shell("funnel-flang -DSTART=1234 -E my*/*.F");
  EXPECT_THAT(preprocessed, SucceedsQuietly());
  EXPECT_THAT(preprocessed.out, HasSubstr("1234"));
}

TEST_F(Flang, ModulesMayUseIeeeArithmetic) {
  write("terms.f90", R"(
module terms
  use, intrinsic :: ieee_arithmetic
contains
  integer function term()
    !$omp declare target
    real(8), volatile :: zero
    zero = 0
    term = merge(22, 0, ieee_is_nan(zero / zero) .and. ieee_is_finite(zero))
  end function
end module
)");
  const Outcome compiled = shell("funnel-flang -O2 -c terms.f90");
  // Set-up has mended the flang that it installed.
  if (compiled.err.find("mend it once") != std::string::npos) GTEST_SKIP() << compiled.err;
  ASSERT_THAT(compiled, SucceedsQuietly());
  expect_builds("funnel-flang -O2 terms.o adding.f90 main.f90");
}

TEST_F(Flang, ReadsResponseFilesAndNamedLanguages) {
  expect_builds(
      "mv main.f90 main.txt; echo -O2 terms.f90 adding.f90 >options; "
      "funnel-flang @options -ffree-form -x f95 main.txt");
}

TEST_F(Flang, CompilesForTheArchitecturesThatAreNamed) {
  const std::string list = "; strings terms.o | grep -Ex 'sm_[0-9]+' | sort -uV | xargs";
  EXPECT_EQ(shell("FUNNEL_OFFLOAD_ARCH=sm_86 funnel-flang -c terms.f90" + list).out, "sm_86\n");
  EXPECT_EQ(
      shell("FUNNEL_OFFLOAD_ARCH=sm_86 funnel-flang --offload-arch=sm_80,sm_89 -c terms.f90" + list)
          .out,
      "sm_80 sm_89\n");
  expect_builds(
      "funnel-flang -O2 -fopenmp --offload-arch=sm_80 --offload-arch=sm_90 terms.f90 adding.f90 "
      "main.f90");
  EXPECT_THAT(shell("funnel-flang --offload-arch=gfx90a -c terms.f90"),
              FailsWith(1, "has no GPU architecture 'gfx90a'"));
}

TEST_F(Flang, ReportsEachMistakeOnceAndLeavesNothingBehind) {
  write("wrong.f90", "implicit none\nx = 1\nend\n");
  write("odd.f90", "print *, 1 / 0\nend\n");
  EXPECT_THAT(shell("mkdir temporary; TMPDIR=$PWD/temporary funnel-flang -c wrong.f90"),
              FailsWith(1, "No explicit type declared for 'x'"));
  EXPECT_FALSE(std::filesystem::exists(path("wrong.o")));
  EXPECT_EQ(
      shell("TMPDIR=$PWD/temporary funnel-flang odd.f90 2>&1 | grep -c 'division by zero'").out,
      "1\n");
  EXPECT_TRUE(std::filesystem::is_empty(path("temporary")));

  EXPECT_THAT(shell("funnel-flang missing.f90"), FailsWith(1, "no such file or directory"));
  EXPECT_THAT(shell("funnel-flang -fnonsense terms.f90"), FailsWith(1, "unknown argument"));
  EXPECT_THAT(shell("funnel-flang"), FailsWith(1, "no input files"));
  EXPECT_THAT(shell("funnel-flang -save-temps -c terms.f90"),
              FailsWith(1, "does not work with Fortran"));
}

TEST_F(Flang, AnswersQuestionsAndChecksSyntax) {
  EXPECT_THAT(shell("funnel-flang --version").out, HasSubstr("flang version 22."));
  EXPECT_THAT(shell("funnel-flang -O2 -dumpversion").out, testing::StartsWith("22."));
  EXPECT_THAT(shell("funnel-flang -fsyntax-only terms.f90 adding.f90 main.f90"), SucceedsQuietly());
  EXPECT_THAT(shell("ls").out, Not(testing::ContainsRegex("\\.o")));
}

TEST(NoFlang, TheWrapperSaysWhy) {
  if (kWhyNoFortran.empty()) GTEST_SKIP() << "this build has Fortran";
  if (!std::filesystem::exists(program("funnel-flang")))
    GTEST_SKIP() << "a bundle has no compilers";
  EXPECT_THAT(run({program("funnel-flang"), "a.f90"}), FailsWith(127, "has no Fortran, since"));
}

}  // namespace
}  // namespace funnel::test
