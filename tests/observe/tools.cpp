// Prints what a tool is told, through OMP_TOOL_LIBRARIES or NVTX_INJECTION64_PATH.
#include <omp-tools.h>

#include <cstdio>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace {

void on_target(ompt_target_t kind, ompt_scope_endpoint_t end, int, ompt_data_t*, ompt_id_t,
               const void*) {
  if (end == ompt_scope_begin && (kind == ompt_target || kind == ompt_target_nowait)) {
    std::puts("ompt target");
  }
}

void on_submit(ompt_id_t, ompt_id_t, unsigned) { std::puts("ompt submit"); }

void on_data(ompt_id_t, ompt_id_t, ompt_target_data_op_t kind, void*, int, void*, int, size_t size,
             const void*) {
  if (kind == ompt_target_data_transfer_from_device) std::printf("ompt download %zu\n", size);
}

int initialise(ompt_function_lookup_t look_up, int, ompt_data_t*) {
  const auto set = reinterpret_cast<ompt_set_callback_t>(look_up("ompt_set_callback"));
  set(ompt_callback_target, reinterpret_cast<ompt_callback_t>(on_target));
  set(ompt_callback_target_submit, reinterpret_cast<ompt_callback_t>(on_submit));
  set(ompt_callback_target_data_op, reinterpret_cast<ompt_callback_t>(on_data));
  return 1;
}

int push(const char* text) { return std::printf("nvtx push %s\n", text); }
int pop() { return std::puts("nvtx pop"); }

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage)
extern "C" ompt_start_tool_result_t* ompt_start_tool(unsigned, const char*) {
  static ompt_start_tool_result_t tool{initialise, [](ompt_data_t*) {}, {}};
  return &tool;
}

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const auto* const callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
// NOLINTEND(misc-use-internal-linkage)
