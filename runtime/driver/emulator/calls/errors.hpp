// The names and texts of the errors that the emulator can return.
#pragma once

#include <cuda.h>

#include <array>

namespace funnel::emulator::calls {

struct ErrorText {
  CUresult code;
  const char* name;
  const char* description;
};

#define FUNNEL_ERROR(code, description) \
  ErrorText { code, #code, description }
inline constexpr std::array kErrorTexts{
    FUNNEL_ERROR(CUDA_SUCCESS, "no error"),
    FUNNEL_ERROR(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    FUNNEL_ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    FUNNEL_ERROR(CUDA_ERROR_NOT_INITIALIZED, "initialization error"),
    FUNNEL_ERROR(CUDA_ERROR_DEINITIALIZED, "driver shutting down"),
    FUNNEL_ERROR(CUDA_ERROR_DEVICE_UNAVAILABLE,
                 "CUDA-capable device(s) is/are busy or unavailable"),
    FUNNEL_ERROR(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
    FUNNEL_ERROR(CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"),
    FUNNEL_ERROR(CUDA_ERROR_INVALID_IMAGE, "device kernel image is invalid"),
    FUNNEL_ERROR(CUDA_ERROR_INVALID_CONTEXT, "invalid device context"),
    FUNNEL_ERROR(CUDA_ERROR_NO_BINARY_FOR_GPU,
                 "no kernel image is available for execution on the device"),
    FUNNEL_ERROR(CUDA_ERROR_UNSUPPORTED_LIMIT, "limit is not supported on this architecture"),
    FUNNEL_ERROR(CUDA_ERROR_OPERATING_SYSTEM, "a call to the operating system failed"),
    FUNNEL_ERROR(CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"),
    FUNNEL_ERROR(CUDA_ERROR_ILLEGAL_STATE,
                 "the operation cannot be performed in the present state"),
    FUNNEL_ERROR(CUDA_ERROR_NOT_FOUND, "named symbol not found"),
    FUNNEL_ERROR(CUDA_ERROR_NOT_READY, "device not ready"),
    FUNNEL_ERROR(CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    FUNNEL_ERROR(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "peer access is already enabled"),
    FUNNEL_ERROR(CUDA_ERROR_CONTEXT_IS_DESTROYED, "context is destroyed"),
    FUNNEL_ERROR(CUDA_ERROR_ASSERT, "device-side assert triggered"),
    FUNNEL_ERROR(CUDA_ERROR_LAUNCH_FAILED, "unspecified launch failure"),
    FUNNEL_ERROR(CUDA_ERROR_NOT_SUPPORTED, "operation not supported"),
    FUNNEL_ERROR(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                 "operation not permitted when stream is capturing"),
    FUNNEL_ERROR(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
                 "operation failed due to a previous error during capture"),
    FUNNEL_ERROR(CUDA_ERROR_UNKNOWN, "unknown error"),
};
#undef FUNNEL_ERROR

template <const char* ErrorText::* kText>
CUresult get_error_text(CUresult code, const char** text) {
  if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *text = nullptr;
  for (const ErrorText& error : kErrorTexts) {
    if (error.code == code) *text = error.*kText;
  }
  return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

inline constexpr auto get_error_name = get_error_text<&ErrorText::name>;
inline constexpr auto get_error_string = get_error_text<&ErrorText::description>;

}  // namespace funnel::emulator::calls
