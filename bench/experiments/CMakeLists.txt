# Raw CUDA for benchmarks, with a context for each thread in contexts.hpp. It opens libcuda only
# when it is used.
add_library(funnel_bench_cuda STATIC cuda/cuda.cpp)
target_include_directories(funnel_bench_cuda PUBLIC . ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(funnel_bench_cuda PUBLIC CUDA::cudart_static PRIVATE funnel_warnings)

# It runs stock LLVM and Funnel in one process, so its kernels are stock's.
funnel_add_offload_program(bench-experiments NO_RESHAPE SOURCES
  measure/copies.cpp measure/field.cpp measure/funneling.cpp measure/main.cpp
  measure/priority.cpp measure/sharing.cpp)
funnel_compile_by_folder(bench-experiments)
funnel_cuda_sources(bench-experiments measure/kernels.cu)
target_link_libraries(bench-experiments PRIVATE funnel_pragmas funnel_bench_cuda)

add_executable(funnel-experiments present/figure.cpp present/main.cpp present/results.cpp)
funnel_compile_by_folder(funnel-experiments)
target_link_libraries(funnel-experiments PRIVATE funnel_bench_harness funnel_test_support)
configure_file(present/figure.gp ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/funnel-experiments.gp COPYONLY)
add_dependencies(funnel-experiments bench-experiments)
