// Keeps Funnel's driver calls from disturbing a stream capture of the program's own.
#pragma once

#include "driver/table.hpp"
#include "thread/state.hpp"

namespace funnel::driver {

/// While any thread captures a stream in CUDA's default mode, a call that allocates, frees, queries
/// or waits fails on every thread, and the capture fails with it. Funnel's work is never part of a
/// capture, so this exempts the calling thread while it lives. It costs nothing inside another.
class RelaxedCapture : boost::noncopyable {
 public:
  /// A driver that refuses the change will also refuse the call that follows, which reports it.
  explicit RelaxedCapture(const Table& table) {
    if (this_thread.has_relaxed_capture || table.exchange_capture_mode(&mode_) != CUDA_SUCCESS)
      return;
    table_ = &table;
    this_thread.has_relaxed_capture = true;
  }
  ~RelaxedCapture() {
    if (table_ == nullptr) return;
    table_->exchange_capture_mode(&mode_);
    this_thread.has_relaxed_capture = false;
  }

 private:
  /// Null unless this object has changed the mode.
  const Table* table_ = nullptr;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace funnel::driver
