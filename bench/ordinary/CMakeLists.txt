funnel_add_offload_program(bench-ordinary SOURCES ordinary.cpp)
target_include_directories(bench-ordinary PRIVATE ..)

add_executable(bench-ordinary-cuda)
list(APPEND FUNNEL_NVCC_FLAGS --extended-lambda)
funnel_cuda_sources(bench-ordinary-cuda ordinary.cu)
