// A stream capture of the program's own, as far as it restricts other driver calls.
#pragma once

#include <cuda.h>

#include <optional>
#include <thread>

#include "driver/emulator/refusal.hpp"

namespace funnel::emulator {

inline thread_local CUstreamCaptureMode capture_mode_of_this_thread = CU_STREAM_CAPTURE_MODE_GLOBAL;

/// At most one capture is open, and it is in CUDA's global mode. It records no work.
class StreamCapture {
 public:
  void begin() {
    owner_ = std::this_thread::get_id();
    is_valid_ = true;
  }

  [[nodiscard]] CUresult end() {
    if (!owner_) return CUDA_ERROR_ILLEGAL_STATE;
    owner_.reset();
    return is_valid_ ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  }

  /// For the calls that CUDA terms potentially unsafe. The thread's mode may allow them.
  void check_unsafe_call() {
    const CUstreamCaptureMode mode = capture_mode_of_this_thread;
    if (mode == CU_STREAM_CAPTURE_MODE_GLOBAL ||
        (mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL && owner_ == std::this_thread::get_id())) {
      check_conflicting_call();
    }
  }

  /// For a call that no mode allows. If a capture is open, both the call and the capture fail.
  void check_conflicting_call() {
    if (!owner_) return;
    is_valid_ = false;
    throw Refusal{CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED};
  }

 private:
  std::optional<std::thread::id> owner_;
  bool is_valid_ = true;
};

}  // namespace funnel::emulator
