# nvcc compiles the .cu files: clang 19 cannot, with CUDA 13's headers.

string(REPLACE "," ";" FUNNEL_NVCC_FLAGS ${FUNNEL_GPU_ARCH})
list(TRANSFORM FUNNEL_NVCC_FLAGS REPLACE
  "sm_(.+)" "-gencode=arch=compute_\\1,code=[sm_\\1,compute_\\1]")
list(APPEND FUNNEL_NVCC_FLAGS -std=c++20 -O3 -Xcompiler=-fPIC,-Wall,-Wextra,-Wconversion)
if(FUNNEL_WERROR)
  list(APPEND FUNNEL_NVCC_FLAGS -Werror=all-warnings -Xcompiler=-Werror)
endif()

# funnel_cuda_sources(TARGET file.cu...)
#
# Compiles the files with the target's include folders and definitions, and links them and CUDA's
# runtime into it. Call it in the folder that makes the target.
function(funnel_cuda_sources target)
  set(includes $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  set(definitions $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM stem)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}-${stem}.o)
    add_custom_command(OUTPUT ${object}
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${FUNNEL_NVCC_FLAGS}
        "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
        "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
        -MD -MF ${object}.d -c ${source} -o ${object}
      DEPENDS ${source}
      DEPFILE ${object}.d
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE ${object})
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${target} PRIVATE CUDA::cudart_static)
endfunction()
