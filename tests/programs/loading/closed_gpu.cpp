// A libcuda.so.1 with one GPU that cannot be opened. It has the architecture GPU_SM, and retaining
// its context fails with the error GPU_ERROR.
#include <cstdlib>

#include "driver/emulator/calls/errors.hpp"
#include "driver/table.hpp"

namespace {

int setting(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : 0;
}

template <typename Value>
CUresult answer(Value* place, Value value) {
  *place = value;
  return CUDA_SUCCESS;
}

}  // namespace

namespace calls = funnel::emulator::calls;

CUresult cuGetErrorName(CUresult error, const char** pStr) {
  return calls::get_error_name(error, pStr);
}

CUresult cuGetErrorString(CUresult error, const char** pStr) {
  return calls::get_error_string(error, pStr);
}

extern "C" CUresult get_uuid(CUuuid* uuid) __asm__("cuDeviceGetUuid_v2");
extern "C" CUresult get_uuid(CUuuid* uuid) { return answer(uuid, CUuuid{}); }

CUresult cuDeviceGetCount(int* count) { return answer(count, 1); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) { return answer(device, ordinal); }

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice /*dev*/) {
  const int sm = setting("GPU_SM");
  return answer(pi, attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? sm / 10 : sm % 10);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* /*pctx*/, CUdevice /*dev*/) {
  return static_cast<CUresult>(setting("GPU_ERROR"));
}
