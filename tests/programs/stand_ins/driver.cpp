// A libcuda.so.1 that can be told from the emulator: it has seven devices, and does nothing.
#include <cuda.h>

CUresult cuDeviceGetCount(int* count) {
  *count = 7;
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr /*ptr*/, size_t /*size*/) { return CUDA_SUCCESS; }
CUresult cuCtxResetPersistingL2Cache() { return CUDA_SUCCESS; }
