# Apart from the program, so that it is not compiled for the devices too.
add_library(funnel_bench_cudnn OBJECT cudnn.cpp)
target_compile_options(funnel_bench_cudnn PRIVATE -O0)
target_link_libraries(funnel_bench_cudnn PRIVATE funnel_kernels funnel_bench_cuda funnel_warnings)

funnel_add_offload_program(bench-kernels SOURCES main.cpp)
target_include_directories(bench-kernels PRIVATE ..)
target_link_libraries(bench-kernels PRIVATE
  funnel_pragmas funnel_bench_cuda funnel_bench_cudnn ${CMAKE_DL_LIBS})
