# The compiler plugin, as the wrappers load it.

# Never built: it tells clang-tidy how to read the kernels, which the tests compile themselves.
add_library(plugin_kernels OBJECT EXCLUDE_FROM_ALL
  kernels/main.c kernels/marked.c kernels/marked.cpp kernels/refused.c kernels/refused.cpp)
target_link_libraries(plugin_kernels PRIVATE funnel_offload)

add_executable(plugin_tests linking_test.cpp loading_test.cpp marks_test.cpp reshaping_test.cpp)
funnel_compile_by_folder(plugin_tests)
target_compile_definitions(plugin_tests PRIVATE
  FUNNEL_CLANG="${CMAKE_C_COMPILER}"
  FUNNEL_CUDA_PATH="${FUNNEL_CUDA_PATH}"
  FUNNEL_DEVICE_RUNTIME_DIR="${FUNNEL_DEVICE_RUNTIME_DIR}"
  FUNNEL_LLVM_LIBRARY_DIR="${FUNNEL_LLVM_LIBRARY_DIR}"
  FUNNEL_PLUGIN="${FUNNEL_PLUGIN}"
  FUNNEL_PLUGIN_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
# These tests only start programs, so optimising them would be a waste of build time.
target_compile_options(plugin_tests PRIVATE -O0)
target_link_libraries(plugin_tests PRIVATE funnel_test_support funnel_warnings)
add_dependencies(plugin_tests funnel)
if(FUNNEL_PLUGIN)
  add_dependencies(plugin_tests funnel_plugin)
endif()
gtest_discover_tests(plugin_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
