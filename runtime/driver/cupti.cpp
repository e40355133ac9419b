#include "driver/cupti.hpp"

#ifdef FUNNEL_CUPTI_FOLDER

#include <cupti.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <mutex>
#include <unordered_map>

#include "support/bytes.hpp"
#include "support/error.hpp"

// clang-format off
#define FUNNEL_CUPTI_FUNCTIONS(X)                                                                  \
  X(cuptiSubscribe) X(cuptiEnableCallback) X(cuptiActivityRegisterCallbacks)                       \
  X(cuptiActivityEnable) X(cuptiActivityGetNextRecord) X(cuptiActivityFlushAll)                    \
  X(cuptiGetTimestamp) X(cuptiGetResultString)
// clang-format on

namespace funnel::driver {
namespace {

constexpr std::size_t kRecordBuffer = kMiB;

struct Profiler {
#define FUNNEL_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(*-macro-parentheses)
  FUNNEL_CUPTI_FUNCTIONS(FUNNEL_DECLARE)
#undef FUNNEL_DECLARE

  ActivitySink sink = nullptr;
  /// The moment at which CUPTI's clock read zero.
  Time origin;
  std::mutex mutex;
  /// By CUPTI's number for the driver call, until all of its activities have come.
  std::unordered_map<std::uint32_t, Tag> tags;
};

constinit Profiler* profiler = nullptr;

void on_driver_call(void* /*own*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                    const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite != CUPTI_API_ENTER || Tagging::current().is_empty()) return;
  guarded([&] {
    const std::lock_guard guard{profiler->mutex};
    profiler->tags[call.correlationId] = Tagging::current();
  });
}

Tag take_tag(std::uint32_t call) {
  const std::lock_guard guard{profiler->mutex};
  const auto found = profiler->tags.find(call);
  if (found == profiler->tags.end()) return {};
  const Tag tag = found->second;
  if (--found->second.activities == 0) profiler->tags.erase(found);
  return tag;
}

template <typename Record>
Activity activity_of(const Record& record) {
  const auto time = [](std::uint64_t stamp) {
    return profiler->origin + std::chrono::nanoseconds{static_cast<std::int64_t>(stamp)};
  };
  return {.tag = take_tag(record.correlationId),
          .node = record.graphNodeId,
          .device = record.deviceId,
          .stream = record.streamId,
          .begin = time(record.start),
          .end = time(record.end),
          .kernel = {}};
}

// Later versions of these records only add members at the end.
void deliver(const CUpti_Activity& record) {
  if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel9&>(record);
    Activity activity = activity_of(kernel);
    if (kernel.name != nullptr) activity.kernel = kernel.name;
    if (kernel.end != 0) profiler->sink(activity);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpy5&>(record);
    Activity activity = activity_of(copy);
    activity.bytes = copy.bytes;
    activity.kind = copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD ? Activity::Kind::upload
                    : copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH
                        ? Activity::Kind::download
                        : Activity::Kind::copy_on_device;
    if (copy.end != 0) profiler->sink(activity);
  }
}

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::calloc(kRecordBuffer, 1));
  *size = *buffer != nullptr ? kRecordBuffer : 0;
  *most_records = 0;
}

void read_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                 std::size_t /*size*/, std::size_t filled) {
  guarded([&] {
    for (CUpti_Activity* record = nullptr;
         profiler->cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;) {
      deliver(*record);
    }
  });
  std::free(buffer);
}

}  // namespace

std::optional<std::string> start_cupti(ActivitySink sink) {
  const InternalScope internal;
  const std::string name = fmt::format("libcupti.so.{}", CUDA_VERSION / 1000);
  auto* library = dlopen(name.c_str(), RTLD_NOW);
  if (library == nullptr) library = dlopen((FUNNEL_CUPTI_FOLDER "/" + name).c_str(), RTLD_NOW);
  if (library == nullptr) {
    return fmt::format("{} was not found; add the toolkit's CUPTI to LD_LIBRARY_PATH", name);
  }
  profiler = new Profiler;  // CUPTI calls back until the process ends.
#define FUNNEL_RESOLVE(function)                                                           \
  profiler->function = reinterpret_cast<decltype(&::function)>(dlsym(library, #function)); \
  if (profiler->function == nullptr) return name + " lacks " #function "; reinstall the toolkit";
  FUNNEL_CUPTI_FUNCTIONS(FUNNEL_RESOLVE)
#undef FUNNEL_RESOLVE

  CUptiResult result = CUPTI_SUCCESS;
  const auto attempt = [&](auto function, auto... arguments) {
    if (result == CUPTI_SUCCESS) result = function(arguments...);
  };
  CUpti_SubscriberHandle subscriber = nullptr;
  std::uint64_t now = 0;
  attempt(profiler->cuptiSubscribe, &subscriber, on_driver_call, nullptr);
  for (const CUpti_CallbackId call :
       {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
        CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2, CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2,
        CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2, CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2}) {
    attempt(profiler->cuptiEnableCallback, 1U, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call);
  }
  attempt(profiler->cuptiGetTimestamp, &now);
  profiler->origin = Time::clock::now() - std::chrono::nanoseconds{static_cast<std::int64_t>(now)};
  profiler->sink = sink;
  attempt(profiler->cuptiActivityRegisterCallbacks, lend_buffer, read_buffer);
  attempt(profiler->cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  attempt(profiler->cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMCPY);
  if (result == CUPTI_SUCCESS) return std::nullopt;
  const char* text = nullptr;
  profiler->cuptiGetResultString(result, &text);
  return fmt::format(
      "CUPTI says {}; run without another profiler, and with the driver's own toolkit",
      text != nullptr ? text : "no");
}

void flush_cupti() {
  if (profiler != nullptr && profiler->sink != nullptr) {
    profiler->cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }
}

}  // namespace funnel::driver

#else

namespace funnel::driver {

std::optional<std::string> start_cupti(ActivitySink /*sink*/) {
  return "Funnel was built without CUPTI; install the toolkit's CUPTI and build it again";
}

void flush_cupti() {}

}  // namespace funnel::driver

#endif
