#include "support/exiting.hpp"

#include <dlfcn.h>

#include "support/call_stack.hpp"
#include "support/loaded_object.hpp"
#include "thread/state.hpp"

namespace funnel {

Exiting is_exiting() {
  const InternalScope unwinding;
  // In an executable that is not position-independent, `&exit` may be a stub's address.
  const auto exit = reinterpret_cast<HostAddress>(dlsym(RTLD_NEXT, "exit"));
  const HostRange own_code = object_range(&is_exiting);
  bool is_interrupted = false;
  Exiting answer = Exiting::no;
  walk_call_stack([&](const StackFrame& frame) {
    if (answer == Exiting::no) {
      if (frame.function == exit) answer = Exiting::yes;
      return true;
    }
    is_interrupted |= frame.was_interrupted;
    if (is_interrupted && own_code.contains({frame.code, 1})) answer = Exiting::interrupting;
    return true;
  });
  return answer;
}

}  // namespace funnel
