#include "driver/emulator/output.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "driver/emulator/emulator.hpp"
#include "driver/emulator/refusal.hpp"

namespace funnel::emulator {
namespace {

std::size_t room_taken_by(const std::string& record) {
  return std::max(record.size(), kSmallestPrintfRecord);
}

void write_out(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stdout); }

}  // namespace

void Output::add(std::string text) {
  const std::scoped_lock lock{mutex_};
  was_used_ = true;
  used_ += room_taken_by(text);
  records_.push_back(std::move(text));
  while (used_ > capacity_) {
    used_ -= room_taken_by(records_.front());
    records_.pop_front();
  }
}

// The lock is held throughout, so that no flush returns while another still has its records.
void Output::flush() {
  const std::scoped_lock lock{mutex_};
  std::ranges::for_each(records_, write_out);
  records_.clear();
  used_ = 0;
}

void Output::resize(std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  require(!was_used_);
  capacity_ = bytes;
}

void Output::reset() {
  flush();
  const std::scoped_lock lock{mutex_};
  capacity_ = kDefaultBytes;
  was_used_ = false;
}

void print(std::string text) {
  if (Output* const output = output_of_this_thread) {
    output->add(std::move(text));
  } else {
    write_out(text);
  }
}

}  // namespace funnel::emulator
