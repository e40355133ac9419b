#include "support/exiting.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include "support/loaded_object.hpp"
#include "thread/state.hpp"

namespace funnel {
namespace {

struct ExitSearch {
  /// In an executable that is not position-independent, `&exit` may be a stub's address.
  HostAddress exit = reinterpret_cast<HostAddress>(dlsym(RTLD_NEXT, "exit"));
  HostRange own_code = object_range(&is_exiting);
  bool is_interrupted = false;
  Exiting answer = Exiting::no;
};

_Unwind_Reason_Code look_for_exit(_Unwind_Context* frame, void* argument) {
  ExitSearch& search = *static_cast<ExitSearch*>(argument);
  if (search.answer == Exiting::no) {
    if (_Unwind_GetRegionStart(frame) == search.exit) search.answer = Exiting::yes;
    return _URC_NO_REASON;
  }
  int was_interrupted = 0;
  const HostAddress code = _Unwind_GetIPInfo(frame, &was_interrupted);
  search.is_interrupted |= was_interrupted != 0;
  if (search.is_interrupted && search.own_code.contains({code, 1})) {
    search.answer = Exiting::interrupting;
  }
  return _URC_NO_REASON;
}

}  // namespace

Exiting is_exiting() {
  const InternalScope unwinding;
  ExitSearch search;
  _Unwind_Backtrace(look_for_exit, &search);
  return search.answer;
}

}  // namespace funnel
