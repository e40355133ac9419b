// Driver calls on modules and their functions.
#pragma once

#include <utility>

#include "driver/emulator/calls/call.hpp"
#include "driver/emulator/calls/limits.hpp"
#include "driver/emulator/twin/registry.hpp"

namespace funnel::emulator::calls {

inline void module_load(CallOf<kUnsafe>& call, CUmodule* handle, const void* cubin,
                        unsigned /*option_count*/, const CUjit_option* /*options*/,
                        void* const* /*option_values*/) {
  const CUdevice device = call->current_device().number;
  require(handle != nullptr && cubin != nullptr);
  const auto image = registered_image(static_cast<const std::byte*>(cubin));
  require(image != nullptr, CUDA_ERROR_NO_BINARY_FOR_GPU);

  const DeviceIdentity identity{.number = device, .count = call->options.devices};
  std::unique_ptr<TwinLibrary> library;
  CUresult fault = CUDA_SUCCESS;
  Output& output = *call->device(device).output;
  call.without_lock([&] {
    output.flush();
    library = std::make_unique<TwinLibrary>(*image, identity);
    fault = library->run_constructors();
    if (fault != CUDA_SUCCESS) library = nullptr;
  });
  call->engine.record_fault(fault);
  require(fault == CUDA_SUCCESS, fault);
  call->constants.add(library->constant_variables());
  *handle = call->modules.add({device, std::move(library), {}, {}});
}

inline void module_unload(CallOf<kUnsafe>& call, CUmodule handle) {
  const Device& device = call->device(call->modules.at(handle).device);
  call.wait(call->end_of_work(device));
  Module module = call->modules.take(handle);
  for (const auto& [name, function] : module.functions) call->functions.take(function);
  for (const std::byte* variable : module.variables) call->memory.release(variable);
  call->constants.remove(module.library->constant_variables());
  call.without_lock([&] {
    device.output->flush();
    module.library = nullptr;
  });
}

inline void module_get_function(Call& call, CUfunction* function, CUmodule handle,
                                const char* name) {
  Module& module = call->modules.at(handle);
  require(function != nullptr && name != nullptr);
  if (!module.functions.contains(name)) {
    auto kernel = module.library->find_kernel(name);
    require(kernel != nullptr, CUDA_ERROR_NOT_FOUND);
    module.functions[name] = call->functions.add(std::make_shared<const Function>(
        Function{module.device, std::move(kernel), module.library->resources_of(name)}));
  }
  *function = module.functions[name];
}

inline void module_get_global(Call& call, CUdeviceptr* address, std::size_t* size, CUmodule handle,
                              const char* name) {
  Module& module = call->modules.at(handle);
  require(name != nullptr && (address != nullptr || size != nullptr));
  const auto variable = module.library->find_variable(name);
  if (!variable) throw Refusal{CUDA_ERROR_NOT_FOUND};
  if (!variable->empty() && module.variables.insert(variable->data()).second) {
    call->memory.add_variable(module.device, *variable);
  }
  if (address != nullptr) *address = address_of(variable->data());
  if (size != nullptr) *size = variable->size();
}

inline unsigned attribute_value(const Function& function, CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return function.resources.most_threads;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return function.most_shared_bytes;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return static_cast<unsigned>(function.resources.frame_bytes);
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return compute_capability();
    default:
      require(attribute < CU_FUNC_ATTRIBUTE_MAX);
      return 0;
  }
}

inline void func_get_attribute(Call& call, int* value, CUfunction_attribute attribute,
                               CUfunction function) {
  const unsigned answer = attribute_value(*call->function(function), attribute);
  required(value) = static_cast<int>(answer);
}

// Every function already has the highest limit.
inline void func_set_attribute(Call& call, CUfunction function, CUfunction_attribute attribute,
                               int value) {
  require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0 &&
          std::cmp_less_equal(value, call->function(function)->most_shared_bytes));
}

inline void func_get_parameter(CallOf<kUncounted>& call, CUfunction function, std::size_t index,
                               std::size_t* offset, std::size_t* size) {
  const auto known = call->function(function);
  require(index < known->resources.parameters.size());
  required(offset) = known->resources.parameters[index].offset;
  if (size != nullptr) *size = known->resources.parameters[index].size;
}

inline void occupancy(Call& call, int* blocks, CUfunction function, int threads,
                      std::size_t /*shared_bytes*/) {
  const bool fits = std::cmp_less_equal(threads, call->function(function)->resources.most_threads);
  require(threads > 0);
  required(blocks) = fits ? static_cast<int>(kMaxResidentThreads) / threads : 0;
}

}  // namespace funnel::emulator::calls
