// `funnel fit`.
#include <cuda.h>

#include <sstream>

#include "tools/mock_machine.hpp"
#include "tools/overlap.hpp"

namespace funnel::test {
namespace {

class Fit : public MockMachine {
 protected:
  nlohmann::json kernels(const std::string& arguments) {
    const Outcome outcome = shell("funnel fit --json " + arguments);
    EXPECT_THAT(outcome, SucceedsQuietly());
    return nlohmann::json::parse(outcome.out).at("kernels");
  }
};

TEST_F(Fit, PredictsWhatAnH200Did) {
  std::istringstream lines{read_file(FUNNEL_SOURCE_DIR "/tests/tools/sharing_on_h200.txt")};
  int points = 0;
  for (std::string line, resource; std::getline(lines, line);) {
    if (line.starts_with('#')) continue;
    Overlap point;
    std::istringstream{line} >> point.blocks >> point.threads >> point.registers >>
        point.shared_bytes >> point.most_blocks_on_an_sm >> point.percentage >> resource;
    const std::string short_of =
        expect_fit_predicts(point, {"--arch", "sm_90"}).at("short_of").dump();
    EXPECT_THAT(short_of, HasSubstr(point.percentage < 100 ? resource : "[]")) << line;
    ++points;
  }
  EXPECT_GT(points, 20);
}

TEST_F(Fit, NamesEachLimit) {
  EXPECT_THAT(
      shell("funnel fit --threads 32,1024,256,256 --registers 16,16,200,16 --shared 0,0,0,100K")
          .out,
      ContainsRegex(" 32 +blocks .*\n.* 2 +threads .*\n.* 1 +registers .*\n.* 2 +shared memory "
                    ".*They share an SM: no; kernel 3 is short of registers\\.\n"));
  EXPECT_EQ(kernels("--arch sm_86 --threads 1024 --registers 16")[0]["blocks_alone"], 1);
  EXPECT_EQ(kernels("--arch sm_90 --threads 1024 --registers 65")[0]["blocks_alone"], 0);
}

TEST_F(Fit, KnowsTheLimitsOfBlackwell) {
  if (CUDA_VERSION < 12080) GTEST_SKIP() << "this toolkit is older than Blackwell";
  // The blocks are limited by their number, threads, registers and shared memory in turn.
  const std::map<std::string, std::vector<int>> expected{{"sm_100", {32, 4, 2, 5}},
                                                         {"sm_103", {32, 4, 2, 5}},
                                                         {"sm_120", {24, 3, 2, 2}},
                                                         {"sm_121", {24, 3, 2, 2}}};
  for (const auto& [architecture, blocks] : expected) {
    std::vector<int> alone;
    for (const auto& kernel :
         kernels("--arch " + architecture +
                 " --threads 32,512,256,128 --registers 16,16,128,16 --shared 0,0,0,40K")) {
      alone.push_back(kernel["blocks_alone"]);
    }
    EXPECT_EQ(alone, blocks) << architecture;
  }
}

TEST_F(Fit, ReadsWhatPtxasReportsFromEachContainer) {
  write("k.cu", R"(
__global__ void __launch_bounds__(96) tile(float* x) {
  __shared__ float s[1000];
  s[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = s[999 - threadIdx.x];
})");
  const Outcome built = shell(R"(PATH=$CUDA/bin:$PATH; set -e
nvcc -ptx -arch=sm_80 k.cu; ptxas -v -arch=sm_90 k.ptx -o 90.cubin; ptxas -arch=sm_80 k.ptx -o 80.cubin
images='--image3=kind=elf,sm=80,file=80.cubin --image3=kind=elf,sm=90,file=90.cubin'
fatbinary --create=plain $images; fatbinary --create=packed --compress-all $images
fatbinary --create=quick --compress-all --compress-mode=speed $images || cp packed quick
cat quick >twice; objcopy -I binary -O elf64-little --rename-section .data=.nv_fatbin twice k.o
fatbinary --create=ptx --image3=kind=ptx,sm=80,file=k.ptx; head -c 900 90.cubin >cut)");
  ASSERT_EQ(built.status, 0) << built;
  for (const char* file : {"90.cubin", "plain", "packed", "quick", "k.o"}) {
    const auto all = kernels(file);
    ASSERT_EQ(all.size(), 1U) << file;
    EXPECT_EQ(all[0]["name"], "tile");
    EXPECT_EQ(all[0]["threads"], 96);
    EXPECT_EQ(all[0]["shared_bytes"], 4000);
    EXPECT_THAT(built.err, HasSubstr("Used " + all[0]["registers"].dump() + " registers"));
  }
  EXPECT_EQ(kernels("plain --arch sm_86 --shared 1K")[0]["shared_bytes"], 5024);
  EXPECT_THAT(shell("funnel fit plain --arch sm_75"), FailsWith(125, "is for sm_80, sm_90"));
  EXPECT_THAT(shell("funnel fit ptx"), FailsWith(125, "no machine code for a GPU"));
  EXPECT_THAT(shell("funnel fit cut"), FailsWith(125, "cut short"));
}

TEST_F(Fit, NamesTargetRegionsByFunctionAndLine) {
  const std::string file = "MOCK_GPUS=0 funnel fit " + program("funnel-selftest");
  EXPECT_THAT(shell(file).out, ContainsRegex("\n128 .* main:10\n128 .* main:20\n$"));
  EXPECT_THAT(shell(file + " -k :20 -k :10 --threads 512").out, HasSubstr("share an SM: yes."));
  EXPECT_THAT(shell(file + " -k main"), FailsWith(2, "any of:\n  main:10\n  main:20"));
  EXPECT_THAT(shell(file + " -k solve"), FailsWith(2, "no kernel's name has 'solve'"));
}

TEST_F(Fit, RejectsBadInput) {
  const std::string fit = "MOCK_GPUS=0 funnel fit ", sized = fit + "--arch sm_90 --registers 32 ";
  EXPECT_THAT(shell(fit), FailsWith(2, "needs a FILE"));
  EXPECT_THAT(shell(fit + "--threads 32 --registers 32"), FailsWith(2, "--arch sm_90"));
  EXPECT_THAT(shell(fit + "--threads 32 --registers 32 --arch h100"), FailsWith(2, "sm_80"));
  EXPECT_THAT(shell(sized + "--threads 2048"), FailsWith(2, "from 1 to 1024, not '2048'"));
  EXPECT_THAT(shell(sized + "--threads 1,2,3 --blocks 1,2"), FailsWith(2, "2 values for 3"));
  EXPECT_THAT(shell(fit + "absent"), FailsWith(125, "No such file"));
  EXPECT_THAT(shell(fit + write("empty", "")), FailsWith(125, "not a 64-bit ELF file"));
}

}  // namespace
}  // namespace funnel::test
