# How an OpenMP program is compiled for the GPU and the emulator. This file is installed, and serves
# Funnel's own build too.

include(${CMAKE_CURRENT_LIST_DIR}/Toolchain.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)

# Sets OUT to clang's options for compiling and linking.
function(funnel_offload_options out)
  set(common ${FUNNEL_OFFLOAD_FLAGS} --cuda-path=${FUNNEL_CUDA_PATH}
    -B${FUNNEL_REPAIRS_DIR} -isystem ${FUNNEL_REPAIRS_DIR}
    ${FUNNEL_ARCH_FLAG} --offload-arch=${FUNNEL_GPU_ARCH})
  list(JOIN common "\" \"" common)
  list(JOIN FUNNEL_UNOPTIMISED_FLAGS "\" \"" unoptimised)
  set(by_level
    "$<IF:$<CONFIG:Release,RelWithDebInfo,MinSizeRel>,${FUNNEL_OPTIMISED_FLAG},${unoptimised}>")
  # One group, which CMake neither reorders nor thins out.
  set(${out}
    "SHELL:--start-no-unused-arguments \"${common}\" \"${by_level}\" --end-no-unused-arguments"
    PARENT_SCOPE)
endfunction()

# funnel_load_plugin(TARGET PRIVATE|INTERFACE)
#
# Has clang load Funnel's pass plugin, if there is one, when it compiles for the GPU.
function(funnel_load_plugin target scope)
  if(NOT FUNNEL_PLUGIN)
    return()
  endif()
  # The entry in the dependency file has the sources compiled again when the plugin changes.
  cmake_path(REPLACE_FILENAME FUNNEL_PLUGIN passes.so OUTPUT_VARIABLE passes)
  target_compile_options(${target} ${scope} "$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:\
${FUNNEL_ARCH_FLAG} \"-fpass-plugin=${FUNNEL_PLUGIN}\" -Xclang \"-fdepfile-entry=${passes}\">")
  if(TARGET funnel_plugin)
    add_dependencies(${target} funnel_plugin)
  endif()
endfunction()

# funnel_enable_offload(TARGET)
#
# Compiles the target's C and C++ sources with offloading, has nvcc compile its .cu sources, and
# links Funnel::runtime. Call it in the folder that makes the target.
function(funnel_enable_offload target)
  if(ARGN OR NOT TARGET ${target})
    message(FATAL_ERROR "usage: funnel_enable_offload(TARGET), after add_executable or add_library")
  endif()
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(type ${target} TYPE)
  if(NOT folder STREQUAL CMAKE_CURRENT_SOURCE_DIR
      OR NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE)_LIBRARY)$")
    message(FATAL_ERROR "funnel_enable_offload(${target}) takes a program or a static, shared or "
      "module library, and must stand in the CMakeLists.txt that makes it")
  endif()
  get_property(is_found GLOBAL PROPERTY FUNNEL_TOOLCHAIN_FOUND)
  if(NOT is_found)
    funnel_find_toolchain("${FUNNEL_SCRIPTS_DIR}" "${FUNNEL_BUILT_WITH_CUDA}")
  endif()

  funnel_offload_options(options)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${options}>")
  funnel_load_plugin(${target} PRIVATE)
  # As an option, Funnel stands ahead of every library, and so of any libomp that the target names.
  set(runtime_first "SHELL:-Wl,--push-state,--no-as-needed \
\"$<TARGET_LINKER_FILE:Funnel::runtime>\" -Wl,--pop-state")
  target_link_options(${target} PUBLIC "${runtime_first}" "LINKER:-rpath,${FUNNEL_LLVM_LIBRARY_DIR}")
  if(type STREQUAL "STATIC_LIBRARY")
    # Otherwise clang takes no device code from it for a program that has none of its own.
    target_link_options(${target} INTERFACE "${options}"
      "SHELL:-Wl,--whole-archive \"$<TARGET_FILE:${target}>\" -Wl,--no-whole-archive")
  else()
    target_link_options(${target} PRIVATE "${options}")
  endif()
  # Properties go with either signature of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Funnel::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Funnel::runtime)

  # Sources may still be added.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL funnel_compile_cuda_of [[${target}]])")
endfunction()
