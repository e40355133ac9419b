#include "driver/emulator/twin/invoke.hpp"

#include <alloca.h>
#include <ffi.h>

#include "driver/emulator/fault_guard.hpp"

namespace funnel::emulator {

void invoke(Code code, std::span<Word> arguments) {
  // On the stack, because a fault abandons this frame.
  const std::size_t count = arguments.size();
  auto** const types = static_cast<ffi_type**>(alloca((count + 1) * sizeof(ffi_type*)));
  auto** const values = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
  for (std::size_t i = 0; i < count; ++i) {
    types[i] = &ffi_type_pointer;
    values[i] = &arguments[i];
  }
  ffi_cif signature;
  if (ffi_prep_cif(&signature, FFI_DEFAULT_ABI, static_cast<unsigned>(count), &ffi_type_void,
                   types) != FFI_OK) {
    raise_fault(CUDA_ERROR_LAUNCH_FAILED);
  }
  ffi_call(&signature, code, nullptr, values);
}

}  // namespace funnel::emulator
