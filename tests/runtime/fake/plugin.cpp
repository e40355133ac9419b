#include "plugin.hpp"

#include <array>
#include <utility>

#include "../../driver/calls.hpp"
#include "capture/record/shim.hpp"
#include "support/backoff.hpp"

namespace funnel::fake {

using test::answer_of;
using test::ok;

Plugin::Plugin(CUdevice ordinal) : ordinal_{ordinal} {
#define FUNNEL_FIND(member, exported, type) \
  shim_.member = reinterpret_cast<type>(capture::shim_function(#exported));
  FUNNEL_DRIVER_FUNCTIONS(FUNNEL_FIND)
#undef FUNNEL_FIND
  ok(shim_.primary_ctx_retain(&context_, ordinal));
  ok(driver().stream_create(&stream_, CU_STREAM_NON_BLOCKING));
}

Plugin::~Plugin() { shim_.primary_ctx_release(ordinal_); }

const driver::Table& Plugin::driver() const {
  ok(shim_.ctx_set_current(context_));
  return shim_;
}

void Plugin::load_image() {
  if (module_ != nullptr && !has_new_image_) return;
  ok(driver().module_load(&module_, image_of_regions().data(), 0, nullptr, nullptr));
  if (!std::exchange(has_new_image_, false)) return;
  // The kernel that runs the constructors gets their addresses in a block of device memory.
  const std::array<CUdeviceptr, 1> constructors{UINT64_MAX};
  const CUdeviceptr list = allocate(sizeof constructors);
  upload(list, HostRange::of(std::as_bytes(std::span{constructors})));
  synchronize();
  free(list);
}

CUdeviceptr Plugin::allocate(std::size_t size) {
  const CUdeviceptr address = answer_of(driver().mem_alloc, size);
  calls.push_back({"allocate", address, 0, size});
  return address;
}

void Plugin::free(CUdeviceptr address) {
  calls.push_back({"free", address});
  ok(driver().mem_free(address));
}

void Plugin::upload(CUdeviceptr to, HostRange from) {
  calls.push_back({"upload", to, from.begin, from.size});
  ok(driver().copy_to_device_async(to, from.data(), from.size, use_stream()));
}

void Plugin::download(HostRange to, CUdeviceptr from) {
  calls.push_back({"download", from, to.begin, to.size});
  ok(driver().copy_to_host_async(to.data(), from, to.size, use_stream()));
}

void Plugin::launch(const Region& region, driver::Geometry geometry,
                    std::vector<std::uint64_t> parameters) {
  calls.push_back({"launch", 0, 0, 0, parameters});
  CUfunction& function = functions_[&region];
  if (function == nullptr) {
    ok(driver().module_get_function(&function, module_, region.name.c_str()));
  }
  std::size_t size = parameters.size() * sizeof(std::uint64_t);
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, parameters.data(),
                             CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  ok(driver().launch_kernel(function, geometry.blocks, 1, 1, geometry.threads, 1, 1,
                            geometry.shared_bytes, use_stream(), nullptr, extra.data()));
}

void Plugin::record(CUevent& event) {
  calls.push_back({"record"});
  if (event == nullptr && !spare_events_.empty()) {
    event = spare_events_.back();
    spare_events_.pop_back();
  }
  if (event == nullptr) ok(driver().event_create(&event, CU_EVENT_DEFAULT));
  ok(driver().event_record(event, use_stream()));
}

void Plugin::wait(CUevent event) {
  if (event == nullptr) return;
  calls.push_back({"wait"});
  ok(driver().stream_wait_event(use_stream(), event, 0));
}

void Plugin::recycle(CUevent event) {
  if (event != nullptr) spare_events_.push_back(event);
}

void Plugin::synchronize(bool polls) {
  if (!std::exchange(is_stream_in_use_, false)) return;
  calls.push_back({"synchronize"});
  if (polls) {
    wait_until([this] { return driver().stream_query(stream_) != CUDA_ERROR_NOT_READY; });
  } else {
    ok(driver().stream_synchronize(stream_));
  }
}

CUstream Plugin::use_stream() {
  is_stream_in_use_ = true;
  return stream_;
}

}  // namespace funnel::fake
