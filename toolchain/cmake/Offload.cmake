# How an OpenMP program is compiled for the GPU and the emulator. The compiler wrappers are
# generated from the same variables.

set(FUNNEL_OFFLOAD_ARCH "" CACHE STRING
  "GPU architectures, such as sm_80,sm_90 (default: this machine's, or sm_90)")
execute_process(
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/../wrapper/offload-arch ${FUNNEL_OFFLOAD_ARCH}
  OUTPUT_VARIABLE FUNNEL_GPU_ARCH OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)

# Debian keeps libomptarget off the loader's search path, so programs need an rpath to it.
file(REAL_PATH ${CMAKE_CXX_COMPILER} clang_path)
cmake_path(GET clang_path PARENT_PATH llvm_binary_dir)
find_library(FUNNEL_LIBOMPTARGET omptarget
  PATHS ${llvm_binary_dir}/../lib PATH_SUFFIXES x86_64-unknown-linux-gnu NO_DEFAULT_PATH)
if(NOT FUNNEL_LIBOMPTARGET)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} has no libomptarget; install libomp-19-dev")
endif()
cmake_path(GET FUNNEL_LIBOMPTARGET PARENT_PATH FUNNEL_LLVM_LIBRARY_DIR)
cmake_path(NORMAL_PATH FUNNEL_LLVM_LIBRARY_DIR)

# The toolkit as clang wants it: the folder with bin/ptxas and nvvm/libdevice.
file(REAL_PATH ${CUDAToolkit_NVCC_EXECUTABLE} nvcc_path)
cmake_path(GET nvcc_path PARENT_PATH cuda_binary_dir)
cmake_path(GET cuda_binary_dir PARENT_PATH FUNNEL_CUDA_PATH)

# Every kernel is compiled twice: for the GPU, and for x86-64 as the emulator's twin. The twin ignores
# the host's -march, since the linker would make an image for each value.
set(FUNNEL_OFFLOAD_FLAGS
  -fopenmp
  -fopenmp-targets=nvptx64-nvidia-cuda,x86_64-pc-linux-gnu
  -Xopenmp-target=x86_64-pc-linux-gnu -march=x86-64
  --cuda-path=${FUNNEL_CUDA_PATH})
# This one is followed by --offload-arch=LIST.
set(FUNNEL_ARCH_FLAG -Xopenmp-target=nvptx64-nvidia-cuda)
# Link-time optimisation gives kernels with fewer registers and less shared memory, but it crashes
# LLVM 19 at -O0. Without it, Debian's clang must be told where its device runtime is, and ptxas
# warns of missing debug sections in each file that has no device code.
set(FUNNEL_OPTIMISED_FLAG -foffload-lto)
set(FUNNEL_UNOPTIMISED_FLAGS
  --libomptarget-nvptx-bc-path=${FUNNEL_LLVM_LIBRARY_DIR}
  -Xcuda-ptxas --disable-warnings -Xoffload-linker -Qunused-arguments)

add_library(funnel_offload INTERFACE)
set(flags ${FUNNEL_OFFLOAD_FLAGS} ${FUNNEL_ARCH_FLAG} --offload-arch=${FUNNEL_GPU_ARCH})
if(CMAKE_BUILD_TYPE MATCHES "^(Release|RelWithDebInfo|MinSizeRel)$")
  list(APPEND flags ${FUNNEL_OPTIMISED_FLAG})
else()
  list(APPEND flags ${FUNNEL_UNOPTIMISED_FLAGS})
endif()
list(JOIN flags "\" \"" flags)
# One group, which CMake neither reorders nor thins out.
set(flags "SHELL:--start-no-unused-arguments \"${flags}\" --end-no-unused-arguments")
target_compile_options(funnel_offload INTERFACE ${flags})
target_link_options(funnel_offload INTERFACE ${flags})

# funnel_add_offload_program(NAME SOURCES file... [PLAIN] [SHARED])
#
# Builds a C or C++ OpenMP program with both images, as bin/NAME.
#   PLAIN   does not link Funnel.
#   SHARED  builds a module for dlopen, as lib/libNAME.so.
function(funnel_add_offload_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PLAIN;SHARED" "" "SOURCES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: funnel_add_offload_program(NAME SOURCES file... [PLAIN] [SHARED])")
  endif()
  if(arg_SHARED)
    add_library(${name} MODULE ${arg_SOURCES})
  else()
    add_executable(${name} ${arg_SOURCES})
  endif()
  # Clang appends libomp and libomptarget to the link line, so Funnel comes ahead of them.
  if(NOT arg_PLAIN)
    target_link_libraries(${name} PRIVATE funnel)
  endif()
  target_link_libraries(${name} PRIVATE funnel_offload funnel_warnings)
  set_target_properties(${name} PROPERTIES BUILD_RPATH "$ORIGIN/../lib;${FUNNEL_LLVM_LIBRARY_DIR}")
endfunction()
