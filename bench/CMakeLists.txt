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

# The command line, the tables and the JSON of the five benchmark commands.
add_library(funnel_bench_harness STATIC harness/command.cpp harness/report.cpp)
funnel_compile_by_folder(funnel_bench_harness)
target_include_directories(funnel_bench_harness PUBLIC .)
target_link_libraries(funnel_bench_harness
  PUBLIC fmt::fmt-header-only nlohmann_json::nlohmann_json funnel_warnings PRIVATE CLI11::CLI11)
# Code that links it only starts programs and prints, and optimising CLI11 and the JSON library is
# slow. Measured code must be in another target.
target_compile_options(funnel_bench_harness PUBLIC -O0)

add_executable(funnel-bench
  compare/cores.cpp compare/goals.cpp compare/main.cpp compare/measure.cpp compare/report.cpp)
funnel_compile_by_folder(funnel-bench)
target_include_directories(funnel-bench PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(funnel-bench PRIVATE funnel_bench_harness funnel_test_support)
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
