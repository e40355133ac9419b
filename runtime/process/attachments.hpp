// Notes attached pointers while Funnel is off, since the program may yet switch it on.
#pragma once

#include <vector>

#include "abi/omptarget.hpp"

namespace funnel::process {

/// Lives around one call of libomptarget that maps data.
class Attachments {
 public:
  Attachments(abi::DeviceNumber device, const abi::MapList& maps);
  ~Attachments();
  Attachments(const Attachments&) = delete;
  Attachments& operator=(const Attachments&) = delete;

  /// A mapper attaches the pointer at this address, in the calling thread's construct.
  static void add(HostAddress pointer);

 private:
  abi::DeviceNumber device_;
  Attachments* outer_;
  std::vector<HostAddress> pointers_;
};

}  // namespace funnel::process
