# funnel_gpu_test(TARGET)
#
# Marks a GoogleTest program as one that toolchain/bundle takes to a GPU host.
function(funnel_gpu_test target)
  set_property(GLOBAL APPEND PROPERTY FUNNEL_GPU_TESTS ${target})
endfunction()

# Writes gpu-tests.txt, one program name a line. Call it after the last funnel_gpu_test().
function(funnel_write_gpu_test_list)
  get_property(targets GLOBAL PROPERTY FUNNEL_GPU_TESTS)
  list(REMOVE_DUPLICATES targets)
  list(TRANSFORM targets REPLACE "^(.+)$" "$<TARGET_FILE_NAME:\\1>\n")
  list(JOIN targets "" lines)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/gpu-tests.txt CONTENT "${lines}")
endfunction()
