// A stand-in for libcuda.so.1, with what the `funnel` command asks of it. It has MOCK_GPUS cards of
// compute capability 9.0, and is under MPS if the mock daemon's file is in its pipe directory.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SETTING(name, usual) (getenv(name) ? atoi(getenv(name)) : (usual))

int mock_is_under_mps(void) {
  const char* const folder = getenv("CUDA_MPS_PIPE_DIRECTORY");
  char file[256];
  return folder && snprintf(file, sizeof file, "%s/control", folder) > 0 && access(file, F_OK) == 0;
}

// As for the real driver, the list of visible cards ends at the first number that names none.
static int visible_count(void) {
  const int present = SETTING("MOCK_GPUS", 1);
  const char* entry = getenv("CUDA_VISIBLE_DEVICES");
  if (!entry) return present;
  const int end = SETTING("MOCK_FIRST_GPU", 0) + present;
  int count = 0;
  while (*entry && count < present && atoi(entry) >= 0 && atoi(entry) < end) {
    ++count;
    entry += strcspn(entry, ",");
    entry += strspn(entry, ",");
  }
  return count;
}

CUresult cuInit(unsigned flags) {
  (void)flags;
  if (mock_is_under_mps() && getenv("MOCK_SERVER_FAILS")) return CUDA_ERROR_MPS_CONNECTION_FAILED;
  return visible_count() > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_NO_DEVICE ? "no device" : "no connection to MPS";
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = SETTING("MOCK_VERSION", CUDA_VERSION);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = visible_count();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int index) {
  *device = SETTING("MOCK_FIRST_GPU", 0) + index;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  snprintf(name, (size_t)size, "Mock GPU %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  memset(uuid->bytes, 0xa0 + device, sizeof uuid->bytes);
  return CUDA_SUCCESS;
}

#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return cuDeviceGetUuid_v2(uuid, device); }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const int values[256] = {
      [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = SETTING("MOCK_MAJOR", 9),
      [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 2048,
      [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = 228 << 10,
      [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = 227 << 10,
      [CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK] = 1024,
      [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = 65536,
      [CU_DEVICE_ATTRIBUTE_COMPUTE_MODE] = SETTING("MOCK_COMPUTE_MODE", 0),
      [133] = mock_is_under_mps()};
  (void)device;
  *value = values[attribute];
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  (void)device;
  *context = NULL;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  (void)device;
  return CUDA_SUCCESS;
}
