cmake_minimum_required(VERSION 3.25)

include(${CMAKE_CURRENT_LIST_DIR}/toolchain/cmake/ChooseCompiler.cmake)
project(Funnel VERSION 0.1.0 LANGUAGES C CXX)
funnel_check_compiler()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(FUNNEL_WERROR "Treat compiler warnings as errors" OFF)

find_package(CUDAToolkit 12 REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

add_library(funnel_warnings INTERFACE)
target_compile_options(funnel_warnings INTERFACE
  -Wall -Wextra -Wconversion $<$<BOOL:${FUNNEL_WERROR}>:-Werror>)

include(toolchain/cmake/Offload.cmake)
include(toolchain/cmake/Cuda.cmake)
include(toolchain/cmake/GpuTests.cmake)

enable_testing()
add_subdirectory(runtime)
add_subdirectory(kernels)
add_subdirectory(pragmas)
add_subdirectory(toolchain)
add_subdirectory(samples)
add_subdirectory(bench)
add_subdirectory(tests)

if(TARGET driver_conformance)
  funnel_gpu_test(driver_conformance)
endif()
funnel_write_gpu_test_list()
