// Modules on the emulator: the x86-64 twin of a cubin, and the OpenMP calls that it makes.
#include <algorithm>
#include <filesystem>
#include <fstream>

#include "driver_test.hpp"

namespace funnel::test {
namespace {

std::vector<std::byte> read_file(const std::filesystem::path& path) {
  std::vector<std::byte> bytes(std::filesystem::file_size(path));
  std::ifstream{path, std::ios::binary}.read(reinterpret_cast<char*>(bytes.data()),
                                             static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

class TwinImage : public DriverTest {
 protected:
  struct Variable {
    CUdeviceptr address;
    std::size_t size;
  };

  void SetUp() override {
    start_emulator({.devices = 2});
    emulator::register_twin_image(cubin, 86, read_file(FUNNEL_TWIN_IMAGE));
    ok(load());
  }

  CUresult load() { return cu.module_load(&module, cubin.data(), 0, nullptr, nullptr); }

  void move_to_second_device() {
    ok(cu.primary_ctx_retain(&context, 1));
    ok(cu.ctx_set_current(context));
    first = new_stream();
    ok(load());
  }

  [[nodiscard]] CUfunction function(const char* name) const {
    return answer_of(cu.module_get_function, module, name);
  }

  [[nodiscard]] Variable variable(const char* name) const {
    Variable found{};
    ok(cu.module_get_global(&found.address, &found.size, module, name));
    return found;
  }

  /// Runs a kernel to its end. The launch environment is added here.
  CUresult run(const char* name, std::vector<Word> parameters,
               emulator::Geometry geometry = {1, 1}) const {
    parameters.insert(parameters.begin(), ~Word{0});
    ok(launch(first, {function(name), std::move(parameters), geometry}));
    return cu.stream_synchronize(first);
  }

  [[nodiscard]] Word out() const { return address_of(pinned); }
  [[nodiscard]] std::vector<Word> results(std::size_t count) const {
    return {pinned, pinned + count};
  }

  std::vector<std::byte> cubin = read_file(FUNNEL_CUBIN_IMAGE);
  CUmodule module = nullptr;
};

TEST_F(TwinImage, GivesTheDeviceItsComputeCapability) {
  EXPECT_EQ(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR), 8);
  EXPECT_EQ(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR), 6);
}

TEST_F(TwinImage, RefusesImagesAndNamesThatItLacks) {
  CUfunction missing = nullptr;
  CUdeviceptr address = 0;
  EXPECT_EQ(cu.module_get_function(&missing, module, "table"), CUDA_ERROR_NOT_FOUND);
  EXPECT_EQ(cu.module_get_global(&address, nullptr, module, "absent"), CUDA_ERROR_NOT_FOUND);
  EXPECT_EQ(cu.module_load(&module, kPtx, 0, nullptr, nullptr), CUDA_ERROR_NO_BINARY_FOR_GPU);
}

TEST_F(TwinImage, TheLatestRegistrationOfAnAddressCounts) {
  std::vector<std::byte> truncated = read_file(FUNNEL_TWIN_IMAGE);
  truncated.resize(truncated.size() / 2);
  emulator::register_twin_image(cubin, 90, truncated);
  EXPECT_EQ(load(), CUDA_ERROR_INVALID_IMAGE);
}

TEST_F(TwinImage, AKernelKnowsItsDeviceAndItsTeams) {
  move_to_second_device();
  ok(run("identify", {out()}, {5, 96}));
  EXPECT_EQ(results(6), (std::vector<Word>{0, 1, 5, 0 + 1 + 2 + 3 + 4, 96, 1}));
}

TEST_F(TwinImage, PassesMoreParametersThanFitInRegisters) {
  ok(run("weigh", {out(), 1, 10, 100, 1000, 10'000, 100'000, 1'000'000}));
  EXPECT_EQ(pinned[0], 7'654'321);
}

TEST_F(TwinImage, TheCubinSaysHowMuchStackAKernelTakes) {
  const std::size_t before = free_memory();
  ok(run("constructs", {out()}));
  EXPECT_EQ(free_memory(), before);
  ok(run("weigh", {out(), 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(free_memory(), before - (4096 * emulator::kResidentThreads));
}

TEST_F(TwinImage, TheCubinGivesAKernelItsLaunchBounds) {
  EXPECT_EQ(most_threads(function("identify")), 96);
  EXPECT_EQ(most_threads(function("weigh")), 1024);
  const Launch too_wide{function("identify"), {0, out()}, {1, 97}};
  CUgraphNode node = nullptr;
  EXPECT_EQ(launch(first, too_wide), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.graph_add_kernel_node(&node, graph, nullptr, 0, too_wide.node()),
            CUDA_ERROR_INVALID_VALUE);
}

TEST_F(TwinImage, LoopsVisitEachIterationOnceOnAnyGrid) {
  for (const unsigned blocks : {1U, 2U, 7U, 200U}) {
    for (const Word n : {1U, 6U, 7U, 100U}) {
      SCOPED_TRACE(testing::Message() << n << " iterations on " << blocks << " teams");
      std::vector<Word> visits(kWords);
      ok(run("loops", {out(), address_of(visits.data()), n}, {blocks, 32}));
      std::vector<Word> expected(n, 4);
      expected.resize(kWords);
      EXPECT_EQ(visits, expected);
      EXPECT_EQ(results(3), (std::vector<Word>{n * (n - 1) / 2, n - 1, 2 * (n - 1)}));
    }
  }
}

TEST_F(TwinImage, RunsEachConstructOfAParallelRegionOnce) {
  ok(run("constructs", {out()}));
  EXPECT_EQ(pinned[0], 12345);
}

TEST_F(TwinImage, RunsTasksAtOnceAndDestroysTheirPrivates) {
  ok(run("tasks", {out()}));
  EXPECT_EQ(results(6), (std::vector<Word>{0, 2, 11, 1, 55, 10}));
}

TEST_F(TwinImage, EachDeviceHasItsOwnVariables) {
  const Variable here = variable("table");
  EXPECT_EQ(here.size, 3 * sizeof(Word));
  ok(run("scale_table", {5}));
  CUfunction foreign = function("scale_table");
  move_to_second_device();
  EXPECT_EQ(read(here.address), 5);
  EXPECT_EQ(read(variable("table").address), 1);
  EXPECT_EQ(launch(first, {foreign, {0, 2}}), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(TwinImage, AVariableThatOnlyTheCubinHasCanBeWritten) {
  const Variable environment = variable("__omp_rtl_device_environment");
  EXPECT_EQ(environment.size, 48);
  pinned[0] = 9;
  ok(cu.copy_to_device(environment.address, pinned, environment.size));
  EXPECT_EQ(read(environment.address), 9);
}

TEST_F(TwinImage, ACopyMayWriteConstantMemory) {
  const CUdeviceptr coefficients = variable("coefficients").address;
  const Word pageable = 8;
  pinned[0] = 9;
  ok(cu.copy_to_device_async(coefficients, &pageable, sizeof(Word), first));
  ok(cu.copy_to_device_async(coefficients + sizeof(Word), pinned, sizeof(Word), first));
  ok(launch(first, {kernels.append, {device, coefficients, 0}}));
  ok(launch(first, {kernels.append, {cell(1), coefficients + sizeof(Word), 0}}));
  EXPECT_EQ(read(device), 80);
  EXPECT_EQ(read(cell(1)), 90);
}

TEST_F(TwinImage, AKernelThatWritesConstantMemoryFaults) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(run("scale_coefficients", {2}), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("'coefficients'"), std::string::npos);
}

TEST_F(TwinImage, AHandwrittenKernelThatWritesConstantMemoryFaults) {
  ok(launch(first, {kernels.count, {variable("coefficients").address + sizeof(Word), 0, 0}}));
  EXPECT_EQ(cu.stream_synchronize(first), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(TwinImage, ConstructorsAndDestructorsRunOnceOnTheirDevice) {
  move_to_second_device();
  ok(launch(first, {function("nvptx$device$init"), {}}));
  EXPECT_EQ(read(variable("constructed_on").address), 1);
  ok(run("report_destruction", {out()}));
  ok(run("nvptx$device$fini", {}));
  EXPECT_EQ(pinned[0], 1);
  ok(cu.module_unload(module));
  EXPECT_EQ(pinned[0], 1);
}

TEST_F(TwinImage, UnloadingEndsFunctionsAndVariables) {
  ok(run("scale_table", {5}));
  add_node({function("scale_table"), {0, 2}});
  CUgraphExec executable = instantiate();
  const Variable table = variable("table");
  ok(cu.module_unload(module));
  EXPECT_EQ(cu.graph_launch(executable, first), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.copy_to_host(pinned, table.address, table.size), CUDA_ERROR_INVALID_VALUE);
  ok(load());
  EXPECT_EQ(read(variable("table").address), 1);
}

TEST_F(TwinImage, PrintedTextWaitsForAModuleToBeLoadedOrUnloaded) {
  const auto greet = [&] {
    ok(launch(first, {function("greet"), {0, 7}}));
    poll(first);
  };
  EXPECT_EQ(printed_by(greet), "");
  EXPECT_EQ(printed_by([&] { ok(load()); }), "7 and a line\n!");
  greet();
  EXPECT_EQ(printed_by([&] { ok(cu.module_unload(module)); }), "7 and a line\n!");
}

TEST_F(TwinImage, AbortEndsOnlyTheKernel) {
  EXPECT_EQ(run("call_abort", {}), CUDA_ERROR_LAUNCH_FAILED);
}

TEST_F(TwinImage, NamesARoutineThatItDoesNotProvide) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(run("call_unanswered", {out()}), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("(omp_get_supported_active_levels)"),
            std::string::npos);
}

}  // namespace
}  // namespace funnel::test
