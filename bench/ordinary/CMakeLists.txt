funnel_add_offload_program(bench-ordinary SOURCES ordinary.cpp)
target_include_directories(bench-ordinary PRIVATE ..)
funnel_add_offload_program(bench-ordinary-stock SOURCES ordinary.cpp NO_RESHAPE)
target_include_directories(bench-ordinary-stock PRIVATE ..)

add_executable(bench-ordinary-cuda)
list(APPEND FUNNEL_NVCC_FLAGS --extended-lambda)
funnel_cuda_sources(bench-ordinary-cuda ordinary.cu)
