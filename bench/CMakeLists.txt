funnel_add_offload_program(bench-tasks SOURCES tasks.cpp patterns.cpp)
funnel_add_offload_program(bench-scale SOURCES scale.cpp)
funnel_add_offload_program(bench-idle SOURCES idle.cpp)

add_executable(bench-host-tasks host_tasks.cpp)
target_compile_options(bench-host-tasks PRIVATE -fopenmp)
target_link_options(bench-host-tasks PRIVATE -fopenmp)
target_link_libraries(bench-host-tasks PRIVATE funnel_warnings)

# nvcc compiles the CUDA baseline: clang 19 cannot, with CUDA 13's headers.
string(REPLACE "," ";" gencodes ${FUNNEL_GPU_ARCH})
list(TRANSFORM gencodes REPLACE "sm_(.+)" "-gencode=arch=compute_\\1,code=[sm_\\1,compute_\\1]")
add_custom_command(OUTPUT streams.o
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O3 ${gencodes}
    -Xcompiler=-fPIE,-Wall,-Wextra,-Wconversion "$<$<BOOL:${FUNNEL_WERROR}>:-Werror=all-warnings>"
    -c ${CMAKE_CURRENT_SOURCE_DIR}/streams.cu -o streams.o
  DEPENDS streams.cu median.hpp
  COMMAND_EXPAND_LISTS VERBATIM)
add_executable(bench-streams ${CMAKE_CURRENT_BINARY_DIR}/streams.o)
set_target_properties(bench-streams PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(bench-streams PRIVATE CUDA::cudart_static)

add_executable(funnel-bench
  compare/goals.cpp compare/json.cpp compare/main.cpp compare/measure.cpp compare/table.cpp)
target_include_directories(funnel-bench PRIVATE .)
# It only starts programs and prints, and optimising CLI11 and the JSON library is slow.
target_compile_options(funnel-bench PRIVATE -O0)
target_link_libraries(funnel-bench PRIVATE
  CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json funnel_test_support funnel_warnings)
add_dependencies(funnel-bench bench-tasks bench-idle bench-host-tasks bench-streams funnel_cli)
