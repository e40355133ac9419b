link_libraries(funnel_checked_output)

funnel_add_offload_program(bench-tasks SOURCES tasks.cpp patterns.cpp)
funnel_add_offload_program(bench-tasks-stock SOURCES tasks.cpp patterns.cpp NO_RESHAPE)
funnel_add_offload_program(bench-scale SOURCES scale.cpp)
funnel_add_offload_program(bench-idle SOURCES idle.cpp)

add_executable(bench-host-tasks host_tasks.cpp)
target_compile_options(bench-host-tasks PRIVATE -fopenmp)
target_link_options(bench-host-tasks PRIVATE -fopenmp)
target_link_libraries(bench-host-tasks PRIVATE funnel_warnings)

add_executable(bench-streams)
funnel_cuda_sources(bench-streams streams.cu)

add_executable(funnel-bench
  compare/cores.cpp compare/goals.cpp compare/json.cpp compare/main.cpp compare/measure.cpp
  compare/table.cpp)
funnel_compile_by_folder(funnel-bench)
target_include_directories(funnel-bench PRIVATE . ${PROJECT_SOURCE_DIR}/runtime)
# It only starts programs and prints, and optimising CLI11 and the JSON library is slow.
target_compile_options(funnel-bench PRIVATE -O0)
target_link_libraries(funnel-bench PRIVATE
  CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json funnel_test_support funnel_warnings)
add_dependencies(funnel-bench bench-tasks bench-idle bench-host-tasks bench-streams funnel_cli)
add_dependencies(funnel-bench bench-tasks-stock bench-ordinary bench-ordinary-stock bench-ordinary-cuda)

add_subdirectory(experiments)
add_subdirectory(fortran)
add_subdirectory(kernels)
add_subdirectory(ordinary)
add_subdirectory(processes)
add_subdirectory(reductions)
if(TARGET sample-gemm)
  add_dependencies(funnel-bench sample-gemm)
endif()
