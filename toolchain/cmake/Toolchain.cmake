# Finds what an offloading program is built with, and keeps it in the cache, where every folder of
# a project sees it. The compiler wrappers and funnel.pc are generated from the same variables.

set(FUNNEL_OFFLOAD_ARCH "" CACHE STRING
  "GPU architectures, such as sm_80,sm_90 (default: this machine's, or sm_90)")

# Stops unless the project's C and C++ compilers, as far as it has them, are the clang that Funnel
# serves. An installed Funnel has set FUNNEL_LLVM_VERSION. In Funnel's own build, this sets it.
function(funnel_check_compiler)
  if(NOT CMAKE_C_COMPILER_LOADED AND NOT CMAKE_CXX_COMPILER_LOADED AND NOT CMAKE_Fortran_COMPILER_LOADED)
    message(FATAL_ERROR "Funnel needs C, CXX or Fortran among the languages of project()")
  endif()
  if(FUNNEL_LLVM MATCHES "^(19|20|21|22)$" AND NOT FUNNEL_LLVM_VERSION)
    set(FUNNEL_LLVM_VERSION ${FUNNEL_LLVM})
  endif()
  foreach(language C CXX)
    set(found "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(NOT CMAKE_${language}_COMPILER_LOADED)
      continue()
    elseif(NOT FUNNEL_LLVM_VERSION AND found MATCHES "^Clang (19|20|21|22)\\.")
      set(FUNNEL_LLVM_VERSION ${CMAKE_MATCH_1})
    elseif(NOT FUNNEL_LLVM_VERSION)
      message(FATAL_ERROR
        "Funnel needs a clang from 19 to 22, but ${CMAKE_${language}_COMPILER} is ${found}. Install clang-19, "
        "and configure a fresh build folder with CC=clang-19 and CXX=clang++-19 in the environment.")
    elseif(NOT found MATCHES "^Clang ${FUNNEL_LLVM_VERSION}\\.")
      set(version ${FUNNEL_LLVM_VERSION})
      message(FATAL_ERROR
        "Funnel needs clang ${version}, but ${CMAKE_${language}_COMPILER} is ${found}. Configure a "
        "fresh build folder with CC=clang-${version} and CXX=clang++-${version} in the environment.")
    endif()
  endforeach()
  set(FUNNEL_LLVM_VERSION ${FUNNEL_LLVM_VERSION} CACHE INTERNAL "")
endfunction()

# Sets the triple of the host's processor, and the option that makes the emulator's twin the same
# image whatever the host's -march is. The linker would make an image for each value.
function(funnel_find_host)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set(FUNNEL_HOST_TRIPLE x86_64-pc-linux-gnu CACHE INTERNAL "")
    set(FUNNEL_TWIN_ARCH_FLAG -march=x86-64 CACHE INTERNAL "")
  elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    set(FUNNEL_HOST_TRIPLE aarch64-unknown-linux-gnu CACHE INTERNAL "")
    # The linker takes the value for a processor's name, which no -march of AArch64 is.
    set(FUNNEL_TWIN_ARCH_FLAG --offload-arch=generic CACHE INTERNAL "")
  else()
    message(FATAL_ERROR "Funnel runs on x86_64 and aarch64 hosts, but CMAKE_SYSTEM_PROCESSOR is "
      "'${CMAKE_SYSTEM_PROCESSOR}'")
  endif()
endfunction()

# Sets OUT to what a cross build needs for linking. Clang would take its own OpenMP libraries, and
# its linker wrapper tells the twin's link neither the system's root nor which linker to use.
function(funnel_cross_flags out)
  set(${out} "" PARENT_SCOPE)
  if(NOT CMAKE_CROSSCOMPILING)
    return()
  endif()
  set(flags -fuse-ld=lld)
  if(CMAKE_SYSROOT)
    list(APPEND flags --sysroot=${CMAKE_SYSROOT})
  endif()
  # They must reach the clang that links the twin. Clang 22 has no option of its own for that, and
  # would warn of one for the linker when it only compiles.
  if(FUNNEL_LLVM_VERSION GREATER 19)
    list(TRANSFORM flags PREPEND -Wl,--device-compiler=${FUNNEL_HOST_TRIPLE}=)
    list(APPEND flags -Qunused-arguments)
  else()
    list(TRANSFORM flags PREPEND "-Xoffload-linker-${FUNNEL_HOST_TRIPLE};")
  endif()
  set(${out} -L${FUNNEL_LLVM_LIBRARY_DIR} ${flags} PARENT_SCOPE)
endfunction()

# Debian keeps libomptarget off the loader's search path, so programs need an rpath to it.
function(funnel_find_llvm)
  if(CMAKE_CXX_COMPILER_LOADED)
    set(clang ${CMAKE_CXX_COMPILER})
  elseif(CMAKE_C_COMPILER_LOADED)
    set(clang ${CMAKE_C_COMPILER})
  else()
    funnel_check_flang()
    set(clang ${CMAKE_Fortran_COMPILER})
  endif()
  # Clang is asked, since the compiler may be a script or ccache's link.
  execute_process(COMMAND ${clang} -print-resource-dir
    OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${clang} -dumpmachine
    OUTPUT_VARIABLE triple OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  # A cross build takes libomptarget from the same folder under the target's root.
  set(root)
  if(CMAKE_CROSSCOMPILING)
    set(triple ${FUNNEL_HOST_TRIPLE})
    set(root ONLY_CMAKE_FIND_ROOT_PATH)
  endif()
  cmake_path(SET libraries NORMALIZE ${resources}/../..)
  # A build from source keeps some of its libraries in a folder for their target.
  set(where PATHS ${libraries} PATH_SUFFIXES ${triple} NO_DEFAULT_PATH)
  find_library(FUNNEL_LIBOMPTARGET omptarget ${where} ${root})
  # LLVM 19 has a device runtime for each architecture, and 20 one for all. From 21 on it lies in a
  # folder for its target.
  find_path(FUNNEL_DEVICE_RUNTIME_DIR
    NAMES libomptarget-nvptx-sm_80.bc libomptarget-nvptx.bc nvptx64-nvidia-cuda/libompdevice.a
    ${where} NO_CMAKE_FIND_ROOT_PATH)
  if(CMAKE_CROSSCOMPILING AND NOT FUNNEL_LIBOMPTARGET)
    message(FATAL_ERROR "There is no libomptarget for ${triple} in ${CMAKE_SYSROOT}${libraries}; "
      "put LLVM's OpenMP runtime there, or name the library in FUNNEL_LIBOMPTARGET")
  elseif(NOT FUNNEL_LIBOMPTARGET OR NOT FUNNEL_DEVICE_RUNTIME_DIR)
    message(FATAL_ERROR "${clang} lacks libomptarget or its device runtime for NVIDIA GPUs; install "
      "libomp-19-dev, run toolchain/run with -DFUNNEL_LLVM=22, or build LLVM with the NVPTX target and the runtimes openmp and offload")
  endif()
  cmake_path(GET FUNNEL_LIBOMPTARGET PARENT_PATH folder)
  cmake_path(NORMAL_PATH folder)
  set(FUNNEL_LLVM_LIBRARY_DIR ${folder} CACHE INTERNAL "")
endfunction()

# The toolkit as clang wants it: the folder with bin/ptxas and nvvm/libdevice.
function(funnel_find_cuda preferred)
  if(NOT CUDAToolkit_ROOT AND NOT DEFINED ENV{CUDAToolkit_ROOT} AND preferred
      AND EXISTS ${preferred}/bin/nvcc)
    set(CUDAToolkit_ROOT ${preferred})
  endif()
  find_package(CUDAToolkit 12 REQUIRED)
  file(REAL_PATH ${CUDAToolkit_NVCC_EXECUTABLE} nvcc)
  cmake_path(GET nvcc PARENT_PATH binaries)
  cmake_path(GET binaries PARENT_PATH root)
  set(FUNNEL_CUDA_PATH ${root} CACHE INTERNAL "")
endfunction()

# funnel_find_toolchain(SCRIPTS TOOLKIT)
#
# SCRIPTS is the folder with offload-arch and repairs/. TOOLKIT is used if it exists and the user
# names no other.
function(funnel_find_toolchain scripts toolkit)
  funnel_check_compiler()
  funnel_find_host()
  funnel_find_llvm()
  funnel_find_cuda("${toolkit}")
  execute_process(COMMAND ${scripts}/offload-arch "${FUNNEL_OFFLOAD_ARCH}" ${FUNNEL_LLVM_VERSION}
    OUTPUT_VARIABLE architectures OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(FUNNEL_GPU_ARCH ${architectures} CACHE INTERNAL "")

  # Every kernel is compiled twice: for the GPU, and for the host as the emulator's twin.
  funnel_cross_flags(cross_flags)
  set(FUNNEL_OFFLOAD_FLAGS
    -fopenmp
    -fopenmp-targets=nvptx64-nvidia-cuda,${FUNNEL_HOST_TRIPLE}
    -Xopenmp-target=${FUNNEL_HOST_TRIPLE} ${FUNNEL_TWIN_ARCH_FLAG} ${cross_flags}
    CACHE INTERNAL "")
  set(FUNNEL_NO_EMULATOR_FLAGS -fopenmp -fopenmp-targets=nvptx64-nvidia-cuda ${cross_flags}
    CACHE INTERNAL "They take the place of FUNNEL_OFFLOAD_FLAGS in a build without the twin")
  # Clang is told to look here first for its linker wrapper and its headers.
  cmake_path(SET repairs NORMALIZE ${scripts}/repairs)
  set(FUNNEL_REPAIRS_DIR ${repairs} CACHE INTERNAL "")
  set(FUNNEL_ARCH_FLAG -Xopenmp-target=nvptx64-nvidia-cuda
    CACHE INTERNAL "It is followed by one option for the GPU alone, such as --offload-arch=LIST")
  # Clang has no options for plugins, but the plugin sees this attribute on each kernel.
  set(FUNNEL_NO_RESHAPE_FLAGS -Xclang=-default-function-attr -Xclang=funnel-no-reshape CACHE INTERNAL "")
  # While any remarks are asked for, clang names each construct's place and variables as it does
  # under -g. No pass has this name. A later -Rpass-analysis replaces it, to the same effect.
  set(FUNNEL_PLACE_FLAGS -Xarch_host -Rpass-analysis=funnel-places CACHE INTERNAL "")
  # Link-time optimisation gives kernels with fewer registers and less shared memory, but it crashes
  # LLVM 19 at -O0. Without it, Debian's clang must be told where its device runtime is, and ptxas
  # warns of missing debug sections in each file that has no device code.
  set(optimised -foffload-lto)
  set(unoptimised --libomptarget-nvptx-bc-path=${FUNNEL_DEVICE_RUNTIME_DIR})
  if(FUNNEL_LLVM_VERSION EQUAL 19)
    # LLVM 20 would hand the last of these to nvlink, which refuses it.
    list(APPEND unoptimised -Xcuda-ptxas --disable-warnings -Xoffload-linker -Qunused-arguments)
  elseif(FUNNEL_LLVM_VERSION GREATER 20)
    # LLVM 22 cannot link objects with and without it, so it has it at every level. 21 links as 22 does.
    set(unoptimised ${optimised})
  endif()
  set(FUNNEL_OPTIMISED_FLAG ${optimised} CACHE INTERNAL "")
  set(FUNNEL_UNOPTIMISED_FLAGS ${unoptimised} CACHE INTERNAL "")

  string(REPLACE "," ";" nvcc_flags ${architectures})
  list(TRANSFORM nvcc_flags REPLACE "sm_(.+)" "-gencode=arch=compute_\\1,code=[sm_\\1,compute_\\1]")
  # By itself nvcc would compile a file's host code for this machine.
  if(CMAKE_CROSSCOMPILING AND CMAKE_CXX_COMPILER_LOADED)
    list(APPEND nvcc_flags -ccbin=${CMAKE_CXX_COMPILER} -Xcompiler=--target=${FUNNEL_HOST_TRIPLE})
    if(CMAKE_SYSROOT)
      list(APPEND nvcc_flags -Xcompiler=--sysroot=${CMAKE_SYSROOT})
    endif()
  endif()
  set(FUNNEL_NVCC_FLAGS ${nvcc_flags} -std=c++20 -O3 -Xcompiler=-fPIC CACHE INTERNAL "")
  set_property(GLOBAL PROPERTY FUNNEL_TOOLCHAIN_FOUND ON)
endfunction()
