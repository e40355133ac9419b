// The routines that ask an interop object for its properties.
#include <omp.h>

#include <array>
#include <variant>

#include "hooks/hook.hpp"
#include "order/interop.hpp"
#include "process/process.hpp"

namespace funnel {
namespace {

using order::Interop;
using process::stock;

/// NVIDIA's number in OpenMP's Additional Definitions.
constexpr omp_intptr_t kNvidia = 11;

struct Property {
  const char* name;
  const char* type;
};

/// From omp_ipr_fr_id downwards.
constexpr std::array<Property, -omp_ipr_first> kProperties{{{"fr_id", "omp_interop_fr_t"},
                                                            {"fr_name", "const char *"},
                                                            {"vendor", "int"},
                                                            {"vendor_name", "const char *"},
                                                            {"device_num", "int"},
                                                            {"platform", "N/A"},
                                                            {"device", "int"},
                                                            {"device_context", "CUcontext"},
                                                            {"targetsync", "cudaStream_t"}}};

const Property* describe(omp_interop_property_t property) {
  if (property >= 0 || property < omp_ipr_first) return nullptr;
  return &kProperties.at(static_cast<std::size_t>(-property - 1));
}

/// The alternatives are in the order of their codes, from omp_irc_type_int downwards.
using Value = std::variant<omp_intptr_t, void*, const char*, omp_interop_rc_t>;

Value value_of(Interop* interop, omp_interop_property_t property) {
  if (describe(property) == nullptr) return omp_irc_out_of_range;
  if (interop == nullptr) return omp_irc_empty;
  switch (property) {
    case omp_ipr_fr_id:
      return omp_intptr_t{omp_ifr_cuda};
    case omp_ipr_fr_name:
      return "cuda";
    case omp_ipr_vendor:
      return kNvidia;
    case omp_ipr_vendor_name:
      return "nvidia";
    case omp_ipr_device_num:
      return omp_intptr_t{interop->number()};
    case omp_ipr_device:
      return omp_intptr_t{interop->device().context.device()};
    case omp_ipr_device_context:
      return interop->device().context.handle();
    case omp_ipr_targetsync:
      return interop->stream()->handle();
    default:
      return omp_irc_no_value;  // CUDA has no platforms.
  }
}

template <typename Wanted>
Wanted answer(Interop* interop, omp_interop_property_t property, int* code) {
  Value value = guarded([&] { return value_of(interop, property); });
  // libomptarget gives the device as a pointer, so programs that were written for it ask for one.
  if (const auto* const number = std::get_if<omp_intptr_t>(&value);
      number != nullptr && property == omp_ipr_device && std::is_same_v<Wanted, void*>) {
    value = reinterpret_cast<void*>(*number);
  }
  const auto* const wanted = std::get_if<Wanted>(&value);
  if (code != nullptr) {
    const auto* const failure = std::get_if<omp_interop_rc_t>(&value);
    *code = wanted != nullptr    ? omp_irc_success
            : failure != nullptr ? *failure
                                 : omp_irc_type_int - static_cast<int>(value.index());
  }
  return wanted != nullptr ? *wanted : Wanted{};
}

template <typename Wanted>
Wanted ask(Wanted (*llvms)(omp_interop_t, omp_interop_property_t, int*), omp_interop_t handle,
           omp_interop_property_t property, int* code) {
  Interop* const interop = Interop::from(handle);
  if (interop == nullptr && handle != omp_interop_none) return llvms(handle, property, code);
  return answer<Wanted>(interop, property, code);
}

}  // namespace
}  // namespace funnel

FUNNEL_HOOK omp_intptr_t omp_get_interop_int(omp_interop_t handle, omp_interop_property_t property,
                                             int* code) {
  return funnel::ask(funnel::stock().interop_int, handle, property, code);
}

FUNNEL_HOOK void* omp_get_interop_ptr(omp_interop_t handle, omp_interop_property_t property,
                                      int* code) {
  return funnel::ask(funnel::stock().interop_ptr, handle, property, code);
}

FUNNEL_HOOK const char* omp_get_interop_str(omp_interop_t handle, omp_interop_property_t property,
                                            int* code) {
  return funnel::ask(funnel::stock().interop_str, handle, property, code);
}

// LLVM 19 has no answer to these three, even for its own objects.

FUNNEL_HOOK const char* omp_get_interop_name(omp_interop_t /*handle*/,
                                             omp_interop_property_t property) {
  const auto* const described = funnel::describe(property);
  return described != nullptr ? described->name : nullptr;
}

FUNNEL_HOOK const char* omp_get_interop_type_desc(omp_interop_t /*handle*/,
                                                  omp_interop_property_t property) {
  const auto* const described = funnel::describe(property);
  return described != nullptr ? described->type : nullptr;
}

FUNNEL_HOOK const char* omp_get_interop_rc_desc(omp_interop_t /*handle*/, omp_interop_rc_t code) {
  constexpr std::array kTexts{"the property has no value on this device",
                              "success",
                              "the interop object is omp_interop_none",
                              "there is no such property",
                              "the property is an integer; use omp_get_interop_int",
                              "the property is a pointer; use omp_get_interop_ptr",
                              "the property is a string; use omp_get_interop_str",
                              "another error"};
  const auto index = static_cast<std::size_t>(omp_irc_no_value - code);
  return index < kTexts.size() ? kTexts.at(index) : nullptr;
}
