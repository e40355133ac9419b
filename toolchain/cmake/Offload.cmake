# How an OpenMP program is compiled for the GPU and the emulator. This file is installed, and serves
# Funnel's own build too.

include(${CMAKE_CURRENT_LIST_DIR}/Toolchain.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)

# funnel_offload_options(OUT [NO_EMULATOR])
#
# Sets OUT to clang's options for compiling and linking.
function(funnel_offload_options out)
  set(targets ${FUNNEL_OFFLOAD_FLAGS})
  if(ARGN STREQUAL "NO_EMULATOR")
    set(targets ${FUNNEL_NO_EMULATOR_FLAGS})
  endif()
  set(common ${targets} --cuda-path=${FUNNEL_CUDA_PATH}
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

# Sets what flang needs here and in funnel-flang. `flang_twin` has the triple and the architecture
# of clang's twins. Flang's must have the same, or the linker would make two images.
function(funnel_flang_settings)
  # Flang hands this to clang's linker wrapper. The device code of both compilers is bitcode.
  set(flang_link_flags -Xlinker --device-compiler=-flto=full PARENT_SCOPE)
  string(REGEX MATCH "-Xopenmp-target=([^;]+);[^;=]+=([^;]+)" twin "${FUNNEL_OFFLOAD_FLAGS}")
  set(flang_twin ${CMAKE_MATCH_1} ${CMAKE_MATCH_2} PARENT_SCOPE)
endfunction()

# Sets OUT to flang's options for linking.
function(funnel_flang_link_options out)
  funnel_flang_settings()
  set(options -fopenmp --offload-arch=${FUNNEL_GPU_ARCH} -B${FUNNEL_REPAIRS_DIR} ${flang_link_flags}
    -Xlinker --device-compiler=--cuda-path=${FUNNEL_CUDA_PATH})
  list(JOIN options "\" \"" options)
  set(${out} "SHELL:\"${options}\"" PARENT_SCOPE)
endfunction()

# Stops unless this build of Funnel has Fortran, and the project's compiler is the flang that it serves.
function(funnel_check_flang)
  if(NOT TARGET funnel_fortran AND NOT EXISTS "${FUNNEL_SCRIPTS_DIR}/offload-flang")
    message(FATAL_ERROR "This build of Funnel has no Fortran; use one for an LLVM 22 that has flang, "
      "as 'toolchain/run build -DFUNNEL_LLVM=22' makes")
  endif()
  set(found "${CMAKE_Fortran_COMPILER_ID} ${CMAKE_Fortran_COMPILER_VERSION}")
  if(NOT found MATCHES "^LLVMFlang ${FUNNEL_LLVM_VERSION}\\.")
    message(FATAL_ERROR "Funnel needs flang ${FUNNEL_LLVM_VERSION}, but ${CMAKE_Fortran_COMPILER} is "
      "${found}. Configure a fresh build folder with FC=funnel-flang in the environment.")
  endif()
endfunction()

# Compiles the target's Fortran sources, if it has any, with offloading and the module `funnel`.
function(funnel_compile_fortran_of target)
  if(NOT CMAKE_Fortran_COMPILER_LOADED)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  set(is_fortran FALSE)
  foreach(source IN LISTS sources)
    # A generator expression may close after the name.
    if(source MATCHES "\\.([^.>]+)>*$" AND CMAKE_MATCH_1 IN_LIST CMAKE_Fortran_SOURCE_FILE_EXTENSIONS)
      set(is_fortran TRUE)
    elseif(NOT source MATCHES "\\$<")
      get_source_file_property(language "${source}" LANGUAGE)
      if(language STREQUAL Fortran)
        set(is_fortran TRUE)
      endif()
    endif()
  endforeach()
  if(NOT is_fortran)
    return()
  endif()

  funnel_check_flang()
  if(TARGET funnel_fortran)
    set(home ${Funnel_BINARY_DIR})
    add_dependencies(${target} funnel_fortran)
  else()
    cmake_path(SET home NORMALIZE "${FUNNEL_SCRIPTS_DIR}/../..")
  endif()
  funnel_flang_settings()
  get_target_property(no_emulator ${target} FUNNEL_NO_EMULATOR)
  if(no_emulator)
    set(flang_twin none none)
  endif()
  # Ninja preprocesses without the launcher, where asking for OpenMP 5.2 would bring a warning.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:Fortran>:-fopenmp;-U_OPENMP;-D_OPENMP=202111>")
  # Whoever uses a module of the target needs the modules that it uses.
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:Fortran>:${home}/include/funnel/flang>>")
  set_property(TARGET ${target} APPEND PROPERTY Fortran_COMPILER_LAUNCHER
    ${home}/libexec/funnel/offload-flang ${FUNNEL_GPU_ARCH} ${FUNNEL_CUDA_PATH} ${flang_twin})
  set(module ${home}/lib/libfunnel_fortran.a)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${module})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${module})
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
# Compiles the target's C, C++ and Fortran sources with offloading, has nvcc compile its .cu sources,
# and links Funnel::runtime. Call it in the folder that makes the target. If FUNNEL_RESHAPE is OFF
# there, kernels stay as plain clang compiles them. If FUNNEL_EMULATOR is OFF there, the target gets
# no image for the CPU emulator.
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
  if(DEFINED FUNNEL_EMULATOR AND NOT FUNNEL_EMULATOR)
    funnel_offload_options(options NO_EMULATOR)
    set_property(TARGET ${target} PROPERTY FUNNEL_NO_EMULATOR ON)
    # As the project's compiler, a wrapper would add the image again.
    foreach(language C CXX)
      if(CMAKE_${language}_COMPILER MATCHES "/funnel-c[^/]*$")
        target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:${language}>:-fno-funnel-emulator>)
      endif()
    endforeach()
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${options}>")
  if(NOT "${CMAKE_C_FLAGS} ${CMAKE_CXX_FLAGS}" MATCHES "-Rpass")
    list(JOIN FUNNEL_PLACE_FLAGS " " places)
    target_compile_options(${target} BEFORE PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:${places}>")
  endif()
  funnel_load_plugin(${target} PRIVATE)
  if(DEFINED FUNNEL_RESHAPE AND NOT FUNNEL_RESHAPE)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${FUNNEL_NO_RESHAPE_FLAGS}>")
  endif()
  # As an option, Funnel stands ahead of every library, and so of any libomp that the target names.
  set(runtime_first "SHELL:-Wl,--push-state,--no-as-needed \
\"$<TARGET_LINKER_FILE:Funnel::runtime>\" -Wl,--pop-state")
  target_link_options(${target} PUBLIC "${runtime_first}" "LINKER:-rpath,${FUNNEL_LLVM_LIBRARY_DIR}")
  funnel_flang_link_options(for_flang)
  set(options "$<$<NOT:$<LINK_LANGUAGE:Fortran>>:${options}>" "$<$<LINK_LANGUAGE:Fortran>:${for_flang}>")
  if(type STREQUAL "STATIC_LIBRARY")
    target_link_options(${target} INTERFACE "${options}")
    # Otherwise clang takes no device code from it for a program that has none of its own. LLVM 22
    # would put the whole archive in the twin too, and so define each device function again. There
    # the repaired linker wrapper alone sees to it.
    if(FUNNEL_LLVM_VERSION EQUAL 19)
      target_link_options(${target} INTERFACE
        "SHELL:-Wl,--whole-archive \"$<TARGET_FILE:${target}>\" -Wl,--no-whole-archive")
    endif()
  else()
    target_link_options(${target} PRIVATE "${options}")
  endif()
  # Properties go with either signature of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Funnel::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Funnel::runtime)

  # Sources may still be added.
  foreach(language cuda fortran)
    cmake_language(EVAL CODE "cmake_language(DEFER CALL funnel_compile_${language}_of [[${target}]])")
  endforeach()
endfunction()
