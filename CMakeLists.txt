cmake_minimum_required(VERSION 3.25)

include(${CMAKE_CURRENT_LIST_DIR}/toolchain/cmake/ChooseCompiler.cmake)
project(Funnel VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Runtime that makes OpenMP target tasks fast on NVIDIA GPUs")
include(CMakeDependentOption)

# As a part of another project, Funnel is only its libraries.
option(FUNNEL_BUILD_TOOLS "Build the compiler wrappers and the funnel command" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(FUNNEL_BUILD_TESTS "Build the tests, samples and benchmarks"
  ${PROJECT_IS_TOP_LEVEL} FUNNEL_BUILD_TOOLS OFF)
option(FUNNEL_INSTALL "Add Funnel's files to the installation" ${PROJECT_IS_TOP_LEVEL})
option(FUNNEL_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

include(toolchain/cmake/Offload.cmake)
funnel_find_toolchain(${PROJECT_SOURCE_DIR}/toolchain/wrapper "")
if(FUNNEL_LLVM_VERSION MATCHES "^(20|21)$")
  message(WARNING "Funnel has never run under LLVM ${FUNNEL_LLVM_VERSION}; only 19 and 22 are tested. "
    "Run 'funnel doctor' and 'toolchain/run test' before you rely on this build.")
endif()
find_package(CUDAToolkit 12 REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

# With plain -fopenmp, clang would link this machine's own libomp.
if(CMAKE_CROSSCOMPILING)
  add_link_options(-L${FUNNEL_LLVM_LIBRARY_DIR})
endif()

include(toolchain/cmake/Targets.cmake)
include(toolchain/cmake/Unity.cmake)

# The plugin runs inside the compiler, which could not load one that is built for another processor.
if(CMAKE_CROSSCOMPILING)
  set(FUNNEL_PLUGIN "" CACHE INTERNAL "")
else()
  add_subdirectory(toolchain/plugin)
endif()
funnel_load_plugin(funnel_offload INTERFACE)

add_subdirectory(runtime)
add_subdirectory(kernels)
add_subdirectory(pragmas)
funnel_publish_library(funnel runtime)
funnel_publish_library(funnel_kernels kernels)
funnel_publish_library(funnel_pragmas pragmas)
funnel_publish_library(funnel_ranks ranks)

if(FUNNEL_BUILD_TOOLS)
  find_package(CLI11 REQUIRED)
  add_subdirectory(toolchain)
endif()
add_subdirectory(toolchain/fortran)

if(FUNNEL_INSTALL)
  include(toolchain/cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(toolchain/cmake/Packages.cmake)
  endif()
endif()

if(FUNNEL_BUILD_TESTS)
  include(toolchain/cmake/GpuTests.cmake)
  enable_testing()
  add_subdirectory(samples)
  add_subdirectory(bench)
  add_subdirectory(tests)
  if(TARGET driver_conformance)
    funnel_gpu_test(driver_conformance)
  endif()
  funnel_write_gpu_test_list()
endif()
