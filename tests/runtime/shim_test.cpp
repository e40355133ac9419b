// The shim outside any construct, where it serves OpenMP's memory routines.
#include "capture/record/shim.hpp"

#include <numeric>

#include "openmp_test.hpp"

namespace funnel::test {
namespace {

class Shim : public OpenMpTest {
 protected:
  [[nodiscard]] CUdeviceptr allocate(std::size_t size) const {
    return answer_of(cu.mem_alloc, size);
  }

  [[nodiscard]] std::size_t free_memory() const {
    std::size_t total = 0;
    return answer_of(cu.mem_get_info, &total);
  }

  const driver::Table& cu = libomptarget.driver();
};

TEST_F(Shim, KnowsAFunctionByItsNameWithOrWithoutAVersion) {
  EXPECT_NE(capture::shim_function("cuMemAlloc"), nullptr);
  EXPECT_EQ(capture::shim_function("cuMemAlloc_v2"), capture::shim_function("cuMemAlloc"));
  EXPECT_EQ(capture::shim_function("cuArrayCreate"), nullptr);
}

TEST_F(Shim, FreedMemoryWaitsForTheKernelsThatAreQueued) {
  const CUdeviceptr first = allocate(sizeof(Word));
  append(map::value(first), 1, &latch).nowait();
  EXPECT_EQ(cu.mem_free(first), CUDA_SUCCESS);
  EXPECT_NE(allocate(sizeof(Word)), first);
  latch.open();
}

TEST_F(Shim, FreeingPinnedOrManagedMemoryWaitsForQueuedWork) {
  append_task(x, 1);
  EXPECT_EQ(cu.mem_free_host(&pinned()), CUDA_SUCCESS);
  EXPECT_EQ(x, 1);
  const CUdeviceptr managed = answer_of(cu.mem_alloc_managed, sizeof(Word), CU_MEM_ATTACH_GLOBAL);
  append_task(x, 2);
  EXPECT_EQ(cu.mem_free(managed), CUDA_SUCCESS);
  EXPECT_EQ(x, 12);
}

TEST_F(Shim, LargeBlocksGoBackToTheDriverOnlyWhileFunnelIsOff) {
  const CUdeviceptr first = allocate(kMiB);
  const CUdeviceptr second = allocate(kMiB);
  const std::size_t before = free_memory();
  EXPECT_EQ(cu.mem_free(first), CUDA_SUCCESS);
  EXPECT_EQ(free_memory(), before);
  process.set_on(false);
  EXPECT_EQ(cu.mem_free(second), CUDA_SUCCESS);
  EXPECT_EQ(free_memory(), before + kMiB);
}

TEST_F(Shim, WhileFunnelIsOffAnAllocationHasExactlyItsSize) {
  process.set_on(false);
  for (const std::size_t wanted : {12U, 66'000U}) {
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_RANGE_SIZE;
    std::size_t size = 0;
    void* answer = &size;
    const auto describe = process.platform->driver().pointer_get_attributes;
    EXPECT_EQ(describe(1, &attribute, &answer, allocate(wanted)), CUDA_SUCCESS);
    EXPECT_EQ(size, wanted);
  }
}

TEST_F(Shim, RefusesACopyPastTheEndOfABlock) {
  std::vector<std::byte> host(66'001);
  const CUdeviceptr block = allocate(66'000);
  const CUdeviceptr larger = allocate(kMiB);
  EXPECT_EQ(cu.copy_to_device_async(block, host.data(), 66'001, nullptr), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.copy_to_host_async(host.data(), block + 1, 66'000, nullptr),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.copy_on_device_async(larger, block, 66'001, nullptr), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.copy_to_host_async(host.data(), block, 66'000, nullptr), CUDA_SUCCESS);
}

TEST_F(Shim, AnswersABadRequestAsTheDriverWould) {
  CUdeviceptr address = 0;
  EXPECT_EQ(cu.mem_alloc(&address, 2 * free_memory()), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(cu.mem_free(allocate(64) + 8), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Shim, LargeBlockingCopiesArriveWhole) {
  std::vector<Word> sent((4 * kMiB / sizeof(Word)) + 3);
  std::iota(sent.begin(), sent.end(), 1);
  std::vector<Word> received(sent.size());
  const std::size_t size = sent.size() * sizeof(Word);
  const CUdeviceptr there = allocate(size);
  EXPECT_EQ(cu.copy_to_device_async(there, sent.data(), size, nullptr), CUDA_SUCCESS);
  EXPECT_EQ(cu.copy_to_host_async(received.data(), there, size, nullptr), CUDA_SUCCESS);
  EXPECT_EQ(cu.stream_synchronize(nullptr), CUDA_SUCCESS);
  EXPECT_TRUE(received == sent);
}

}  // namespace
}  // namespace funnel::test
