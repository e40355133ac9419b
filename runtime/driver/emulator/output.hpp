// The buffer between a kernel's printf and standard output. Each context has one.
#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <string>

namespace funnel::emulator {

/// As on a GPU, a full buffer overwrites its oldest records in silence. Any thread may use it.
class Output {
 public:
  /// Adds what one call of printf has made.
  void add(std::string text);
  /// Prints the records, and empties the buffer.
  void flush();

  /// Refuses the call once a kernel has printed, as CUDA does.
  void resize(std::size_t bytes);
  /// Flushes, and makes it the buffer of a new context.
  void reset();

  static constexpr std::size_t kDefaultBytes = std::size_t{1} << 20U;

 private:
  std::mutex mutex_;
  std::deque<std::string> records_;
  std::size_t capacity_ = kDefaultBytes;
  std::size_t used_ = 0;
  bool was_used_ = false;
};

/// Where the device code on this thread prints. It is null on the program's threads, where a
/// module's constructors and destructors run. Those print at once.
inline thread_local Output* output_of_this_thread = nullptr;

}  // namespace funnel::emulator
