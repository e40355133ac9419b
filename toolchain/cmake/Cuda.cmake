# nvcc compiles the .cu files: clang 19 cannot, with CUDA 13's headers.

# funnel_cuda_sources(TARGET file.cu...)
#
# Compiles the files with the target's include folders and definitions, and links them and CUDA's
# runtime into it. Call it in the folder that makes the target.
function(funnel_cuda_sources target)
  set(includes $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  set(definitions $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
    string(REPLACE "/" "-" name ${name})
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}-${name}.o)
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

  if(NOT TARGET CUDA::cudart_static)
    find_package(CUDAToolkit REQUIRED)
  endif()
  set(libraries CUDA::cudart_static)
  if(CMAKE_CXX_COMPILER_LOADED)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  else()
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
    list(APPEND libraries stdc++)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${libraries})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    list(TRANSFORM libraries REPLACE ".+" "$<LINK_ONLY:\\0>")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
  endif()
endfunction()

# The same for the .cu files among the target's sources, unless CMake compiles CUDA by itself.
function(funnel_compile_cuda_of target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(sources AND NOT "CUDA" IN_LIST languages)
    funnel_cuda_sources(${target} ${sources})
  endif()
endfunction()
