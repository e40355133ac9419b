# Outside lib/, where it would be taken for the driver.
add_library(mock_cuda MODULE mock_cuda.c)
set_target_properties(mock_cuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)
target_include_directories(mock_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(mock_cuda PRIVATE funnel_warnings)

add_executable(tools_tests bench_test.cpp bundle_test.cpp compare_test.cpp doctor_test.cpp
  fit_test.cpp other_llvm_test.cpp output_test.cpp processes_test.cpp report_test.cpp run_test.cpp setup_test.cpp
  wrapper_test.cpp)
target_include_directories(tools_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
funnel_compile_by_folder(tools_tests)
target_compile_definitions(tools_tests PRIVATE
  FUNNEL_CLANG="${CMAKE_C_COMPILER}"
  FUNNEL_CMAKE="${CMAKE_COMMAND}"
  FUNNEL_CUDA_PATH="${FUNNEL_CUDA_PATH}"
  FUNNEL_HOST_TRIPLE="${FUNNEL_HOST_TRIPLE}"
  FUNNEL_MOCK_CUDA_DIR="$<TARGET_FILE_DIR:mock_cuda>"
  FUNNEL_GPU_ARCH="${FUNNEL_GPU_ARCH}"
  FUNNEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# These tests only start programs, and optimising them would triple their compile time.
target_compile_options(tools_tests PRIVATE -O0)
target_link_libraries(tools_tests PRIVATE
  funnel_test_support nlohmann_json::nlohmann_json funnel_warnings)
add_dependencies(tools_tests funnel_cli funnel-bench funnel_kernels sample-heat)
add_dependencies(tools_tests bench-processes mock_cuda)
add_dependencies(tools_tests bench-reductions funnel-experiments funnel-kmeans funnel-pca funnel-sar)
gtest_discover_tests(tools_tests DISCOVERY_MODE PRE_TEST)
