link_libraries(funnel_checked_output)
include_directories(.)

# Raw CUDA for benchmarks, with a context for each thread in contexts.hpp. It opens libcuda only
# when it is used.
add_library(funnel_bench_cuda INTERFACE)
target_include_directories(funnel_bench_cuda INTERFACE . ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(funnel_bench_cuda INTERFACE CUDA::cudart_static)

# The command line, the tables and the JSON of the five benchmark commands.
add_library(funnel_bench_harness STATIC harness/command.cpp harness/report.cpp)
target_link_libraries(funnel_bench_harness
  PUBLIC fmt::fmt-header-only nlohmann_json::nlohmann_json funnel_child funnel_warnings PRIVATE CLI11::CLI11)

# The workloads, and funnel-bench, which compares them.
funnel_add_offload_program(bench-tasks SOURCES tasks.cpp)
funnel_add_offload_program(bench-tasks-stock SOURCES tasks.cpp NO_RESHAPE)
funnel_add_offload_program(bench-ordinary SOURCES ordinary/ordinary.cpp)
funnel_add_offload_program(bench-ordinary-stock SOURCES ordinary/ordinary.cpp NO_RESHAPE)
funnel_add_offload_program(bench-scale SOURCES scale.cpp)
funnel_add_offload_program(bench-idle SOURCES idle.cpp)

add_executable(bench-host-tasks host_tasks.cpp)
target_compile_options(bench-host-tasks PRIVATE -fopenmp)
target_link_options(bench-host-tasks PRIVATE -fopenmp)
target_link_libraries(bench-host-tasks PRIVATE funnel_warnings)

list(APPEND FUNNEL_NVCC_FLAGS --extended-lambda)
add_executable(bench-streams)
funnel_cuda_sources(bench-streams streams.cu)
add_executable(bench-ordinary-cuda)
funnel_cuda_sources(bench-ordinary-cuda ordinary/ordinary.cu)

add_executable(funnel-bench compare/main.cpp compare/measure.cpp compare/report.cpp)
target_include_directories(funnel-bench PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(funnel-bench PRIVATE funnel_bench_harness)
add_dependencies(funnel-bench bench-tasks bench-idle bench-host-tasks bench-streams funnel_cli)
add_dependencies(funnel-bench bench-tasks-stock bench-ordinary bench-ordinary-stock bench-ordinary-cuda)
if(TARGET sample-gemm)
  add_dependencies(funnel-bench sample-gemm)
endif()
add_subdirectory(fortran)

# These two are libraries so that JSON is not compiled for the devices too.
add_library(funnel_experiments_report STATIC experiments/measure/report.cpp)
target_link_libraries(funnel_experiments_report PRIVATE funnel funnel_bench_cuda funnel_bench_harness)
add_library(funnel_bench_kernels_main STATIC kernels/main.cpp)
target_link_libraries(funnel_bench_kernels_main PRIVATE funnel funnel_bench_harness)

# It runs stock LLVM and Funnel in one process, so its kernels are stock's.
funnel_add_offload_program(bench-experiments NO_RESHAPE SOURCES
  experiments/measure/copies.cpp experiments/measure/funneling.cpp
  experiments/measure/main.cpp experiments/measure/priority.cpp experiments/measure/sharing.cpp)
funnel_cuda_sources(bench-experiments experiments/measure/kernels.cu)
target_link_libraries(bench-experiments PRIVATE funnel_pragmas funnel_bench_cuda funnel_experiments_report)

add_executable(funnel-experiments
  experiments/present/figure.cpp experiments/present/main.cpp experiments/present/results.cpp)
target_link_libraries(funnel-experiments PRIVATE funnel_bench_harness)
configure_file(experiments/present/figure.gp ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/funnel-experiments.gp COPYONLY)
add_dependencies(funnel-experiments bench-experiments)

funnel_add_offload_program(bench-kernels SOURCES kernels/measure.cpp)
target_link_libraries(bench-kernels PRIVATE
  funnel_pragmas funnel_bench_cuda funnel_bench_kernels_main ${CMAKE_DL_LIBS})

funnel_add_offload_program(bench-processes-client SOURCES processes/client.cpp)
target_link_libraries(bench-processes-client PRIVATE ${CMAKE_DL_LIBS})
add_executable(bench-processes processes/main.cpp)
target_link_libraries(bench-processes PRIVATE funnel_bench_harness)
add_dependencies(bench-processes bench-processes-client funnel_cli)

add_executable(bench-reductions reductions.cpp)
target_compile_options(bench-reductions PRIVATE -fopenmp -O2)
target_link_options(bench-reductions PRIVATE -fopenmp)
target_link_libraries(bench-reductions PRIVATE funnel_analytics_engine funnel_bench_harness)
set_target_properties(bench-reductions PROPERTIES BUILD_RPATH ${FUNNEL_LLVM_LIBRARY_DIR})

funnel_compile_by_folder(funnel_bench_harness funnel-bench bench-experiments funnel-experiments)
# These only start programs and print, and optimising CLI11 and the JSON library is slow.
set_property(TARGET funnel_bench_harness funnel_experiments_report funnel_bench_kernels_main
  funnel-bench funnel-experiments bench-processes APPEND PROPERTY COMPILE_OPTIONS -O0)
