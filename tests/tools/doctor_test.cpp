// `funnel doctor`.
#include "tools/mock_machine.hpp"

namespace funnel::test {
namespace {

using Doctor = MockMachine;

TEST_F(Doctor, BuildsAndRunsATaskInEachMode) {
  EXPECT_THAT(
      shell("MOCK_GPUS=0 funnel doctor"),
      Prints(0,
             "compiler +ok +clang [0-9]+.*toolkit +ok +CUDA 1.*build +ok.*libomptarget +ok.*"
             "GPU +warning +[^\n]*no device\n +Remedy.*off +ok.*per-thread +ok.*"
             "master-only +ok +right result.*only to the CPU emulator"));
}

TEST_F(Doctor, NeedsNoCompiler) {
  ASSERT_THAT(shell(R"(mkdir bin; ln -s "$LIB" lib; cp "$BIN/funnel" "$BIN/funnel-selftest" bin)"),
              SucceedsQuietly());
  EXPECT_THAT(shell("MOCK_GPUS=0 bin/funnel doctor --json"),
              Prints(0, R"("works": true.*"compiler",[^}]*"warning".*"master-only",[^}]*"ok")"));
  EXPECT_THAT(shell("FUNNEL_DRIVER=nvidia CUDA_VISIBLE_DEVICES= MOCK_GPUS=0 bin/funnel doctor"),
              Prints(1, "GPU +failure.*CUDA_VISIBLE_DEVICES is ''.*per-thread +failure.*cannot"));
  // This driver lists a GPU, but cannot run anything.
  EXPECT_THAT(shell("bin/funnel doctor"), Prints(1, "Mock GPU 0, sm_90.*did not run on the GPU"));
  EXPECT_THAT(shell("FUNNEL_MODE=fast bin/funnel doctor"), Prints(1, "runtime +failure.*=fast"));
  EXPECT_THAT(shell("rm lib; bin/funnel doctor"), Prints(1, "runtime +failure.*libfunnel.so"));
}

TEST_F(Doctor, ComparesTheToolkitWithTheDriverAndTheGpu) {
  write_script("bin/funnel-cc",
               "echo 'clang version " __clang_version__ "\nFound CUDA installation: cuda,' >&2");
  write_script("cuda/bin/ptxas", "echo release $RELEASE, V1");
  std::filesystem::copy(program("funnel"), path("bin"));
  const auto doctor = [&](const std::string& machine) {
    return shell(machine + " bin/funnel doctor").out;
  };
  EXPECT_THAT(doctor("RELEASE=13.0 MOCK_VERSION=12080"),
              ContainsRegex("toolkit +failure[^\n]*newer than CUDA 12\n +Remedy: update"));
  EXPECT_THAT(doctor("RELEASE=13.0 MOCK_VERSION=13000 MOCK_MAJOR=7"),
              ContainsRegex("toolkit +failure[^\n]*sm_70[^\n]*\n +Remedy: install CUDA 12"));
  EXPECT_THAT(doctor("RELEASE=13.0 MOCK_VERSION=12080 FUNNEL_DRIVER=emulator"),
              ContainsRegex("toolkit +warning"));
  EXPECT_THAT(doctor("RELEASE=12.9 MOCK_VERSION=12020 MOCK_MAJOR=7"), ContainsRegex("toolkit +ok"));
  EXPECT_THAT(doctor("RELEASE=12.4 MOCK_VERSION=12080 MOCK_MAJOR=10"),
              ContainsRegex("toolkit +failure[^\n]*too old for the sm_100"));
  EXPECT_THAT(doctor("RELEASE=12.8 MOCK_VERSION=12080 MOCK_MAJOR=12"),
              ContainsRegex("toolkit +ok"));
  EXPECT_THAT(doctor("RELEASE=13.1 MOCK_VERSION=13000"), ContainsRegex("toolkit +ok"));
}

TEST_F(Doctor, SaysWhetherAProgramHasCodeForThisGpu) {
  if (FUNNEL_GPU_ARCH != std::string{"sm_90"}) GTEST_SKIP() << "the mock GPU needs sm_90";
  const std::string linked = "funnel doctor " + program("bench-processes-client");
  EXPECT_THAT(shell(linked), Prints(0, "Funnel +ok.*code for GPU 0 +ok +sm_90.*to the GPU here"));
  EXPECT_THAT(shell("MOCK_MAJOR=8 " + linked), Prints(1, "failure.*--offload-arch=sm_80"));
  EXPECT_THAT(shell("MOCK_VERSION=11080 " + linked), Prints(1, "driver +failure +for CUDA 11.8"));
  EXPECT_THAT(shell("OMP_TARGET_OFFLOAD=DISABLED " + linked), Prints(1, "OMP_TARGET_OFFLOAD"));
  EXPECT_THAT(shell("LD_PRELOAD=libomp.so.5 " + linked), Prints(0, "switches itself off"));
  EXPECT_THAT(shell("MOCK_GPUS=0 funnel doctor funnel-selftest"),
              Prints(0, "Funnel +warning.*'funnel run'.*emulator +ok"));
}

TEST_F(Doctor, AndFitSayWhereTheKernelsAreOrWhyThereAreNone) {
  write("main.c", "int main(void) { return 0; }");
  write("add.c", kOffloadingProgram);
  ASSERT_THAT(shell("funnel-cc -shared -fPIC -Dmain=add --offload-arch=sm_80 add.c -o libadd.so && "
                    "funnel-cc -c main.c && funnel-cc main.o -o none && "
                    "funnel-cc main.o -Wl,--no-as-needed $PWD/libadd.so -o user"),
              SucceedsQuietly());
  EXPECT_THAT(shell("funnel doctor ./none"),
              Prints(1, "kernels +failure[^\n]*no target region\n +Remedy.*none has no kernels"));
  EXPECT_THAT(shell("funnel doctor sh"), Prints(1, "without offloading.*sh has no kernels"));
  for (const std::string file : {"none", "main.o"}) {
    EXPECT_THAT(shell("funnel fit " + file),
                FailsWith(125, "no kernels: it was built for offloading"));
  }
  EXPECT_THAT(shell("funnel fit /bin/sh"),
              FailsWith(125, "no kernels: it was compiled or linked without"));

  EXPECT_THAT(shell("MOCK_GPUS=0 funnel doctor ./user"),
              Prints(0, "target regions in libadd.so\n"));
  EXPECT_THAT(shell("funnel doctor ./user"), Prints(1, "none of it runs on sm_90"));
  EXPECT_THAT(shell("funnel fit user"), FailsWith(125, "that has them:\n  " + path("libadd.so")));
  const Outcome lost = shell("rm libadd.so; funnel doctor ./user");
  EXPECT_THAT(lost, Prints(1, "not found: libadd.so"));
  EXPECT_THAT(lost, Not(Prints(1, "kernels")));
}

TEST_F(Doctor, CountsCudaKernels) {
  write("main.c", "int main(void) { return 0; }");
  write("k.cu", "__global__ void k() {}");
  EXPECT_THAT(shell("funnel-cc main.c k.cu -lstdc++ -o a && MOCK_GPUS=0 funnel doctor ./a"),
              Prints(0, "no target region, but CUDA kernels in a\n"));
}

TEST_F(Doctor, SaysThatAProgramWithoutTheEmulatorsImageNeedsAGpu) {
  write("main.c", kOffloadingProgram);
  ASSERT_THAT(shell("funnel-cc -fno-funnel-emulator --offload-arch=sm_90 -c main.c && "
                    "funnel-cc --offload-arch=sm_90 -Dmain=other main.c main.o -o mixed && "
                    "funnel-cc main.o -o a"),
              SucceedsQuietly());
  EXPECT_THAT(shell("funnel doctor ./a"),
              Prints(0, "emulator +ok +it needs a GPU.*to the GPU here"));
  for (const std::string file : {"a", "mixed"}) {
    EXPECT_THAT(
        shell("MOCK_GPUS=0 funnel doctor ./" + file),
        Prints(1, "emulator +failure[^\n]* in " + file + "\n[^\n]*without -fno-funnel-emulator"));
    EXPECT_THAT(shell("FUNNEL_DRIVER=emulator ./" + file), FailsWith(1, "the emulator"));
  }
}

TEST_F(Doctor, SaysWhyAFileCannotOffloadAndNeverRunsIt) {
  EXPECT_THAT(shell("funnel doctor sh"), Prints(1, "does not link it.*no kernels"));
  EXPECT_THAT(shell("funnel doctor " + write_script("s", "touch ran")), Prints(1, "a script"));
  EXPECT_FALSE(std::filesystem::exists(path("ran")));
  EXPECT_THAT(shell("funnel doctor absent"), Prints(1, "No such file"));
  EXPECT_THAT(shell("cp " + program("bench-processes-client") +
                    " a; sed -i s/libfunnel.so/libgonest.so/ a; funnel doctor a"),
              Prints(1, "libraries +failure +not found: libgonest.so"));
}

}  // namespace
}  // namespace funnel::test
