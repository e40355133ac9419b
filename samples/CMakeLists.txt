link_libraries(funnel_checked_output)

funnel_add_offload_program(sample-heat NO_RESHAPE SOURCES heat.cpp)
funnel_add_offload_program(sample-timeline SOURCES timeline.cpp)
target_compile_options(sample-timeline PRIVATE -gline-tables-only)
foreach(name threads pipeline urgent)
  funnel_add_offload_program(sample-${name} SOURCES funneling/${name}.cpp)
endforeach()

if(TARGET CUDA::cublas)
  funnel_add_offload_program(sample-gemm NO_RESHAPE SOURCES gemm.cpp)
  target_link_libraries(sample-gemm PRIVATE CUDA::cublas CUDA::cudart_static)
endif()

add_subdirectory(fortran)
add_subdirectory(sar)
add_subdirectory(analytics)
