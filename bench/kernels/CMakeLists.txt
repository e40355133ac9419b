# Apart from the measuring, so that these are not compiled for the devices too.
add_library(funnel_bench_kernels_host STATIC cudnn.cpp main.cpp)
funnel_compile_by_folder(funnel_bench_kernels_host)
target_link_libraries(funnel_bench_kernels_host PRIVATE
  funnel funnel_kernels funnel_bench_cuda funnel_bench_harness)

funnel_add_offload_program(bench-kernels SOURCES measure.cpp)
target_include_directories(bench-kernels PRIVATE ..)
target_link_libraries(bench-kernels PRIVATE
  funnel_pragmas funnel_bench_cuda funnel_bench_kernels_host ${CMAKE_DL_LIBS})
