# A project outside Funnel.
cmake_minimum_required(VERSION 3.25)
project(User C CXX)

if(FUNNEL_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Funnel GIT_REPOSITORY ${FUNNEL_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(Funnel)
else()
  find_package(Funnel 0.1 REQUIRED)
endif()

add_subdirectory(c)
add_subdirectory(twice)

# Its device code comes from a static library, and it names libomp first.
add_executable(mixed mixed.cpp)
target_link_libraries(mixed omp twice Funnel::pragmas Funnel::ranks)

# The plugin marks kernels only where they are optimised.
add_executable(loop loop.c)
funnel_enable_offload(loop)
target_compile_options(loop PRIVATE -O1)
target_link_options(loop PRIVATE -O1)

set(FUNNEL_EMULATOR OFF)
add_executable(gpu-only loop.c)
funnel_enable_offload(gpu-only)
unset(FUNNEL_EMULATOR)

foreach(FUNNEL_RESHAPE ON OFF)
  add_executable(sum-${FUNNEL_RESHAPE} sum.c)
  funnel_enable_offload(sum-${FUNNEL_RESHAPE})
  target_compile_options(sum-${FUNNEL_RESHAPE} PRIVATE -O2)
  target_link_options(sum-${FUNNEL_RESHAPE} PRIVATE -O2)
endforeach()

add_executable(complex complex.cpp)
funnel_enable_offload(complex)
target_compile_features(complex PRIVATE cxx_std_20)
