# The arithmetic, on GPU and CPU. pragmas/ adds the functions that launch it, to the same library.
add_library(funnel_kernels SHARED cpu.cpp)
funnel_cuda_sources(funnel_kernels convolve.cu correlate.cu fma.cu)
target_include_directories(funnel_kernels
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(funnel_kernels PUBLIC cxx_std_20)
target_link_libraries(funnel_kernels PUBLIC funnel PRIVATE funnel_warnings)
funnel_export_only(funnel_kernels exports.map)
# Queued launches refer to its kernels.
target_link_options(funnel_kernels PRIVATE LINKER:-z,nodelete)
