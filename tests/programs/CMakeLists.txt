# Whole OpenMP programs, run under Funnel as a user would run them.
include(Cases.cmake)
include_directories(.)

# Each case is a plain OpenMP program that checks one rule by itself.
file(GLOB cases CONFIGURE_DEPENDS cases/*.cpp cases/*.c)
describe_cases(${cases})
set(case_programs)
set(programs)
foreach(source IN LISTS cases)
  cmake_path(GET source STEM name)
  funnel_add_offload_program(case-${name} SOURCES ${source})
  list(APPEND case_programs case-${name})
endforeach()

# In a cross build, these start other programs through CMake's emulator.
if(CMAKE_CROSSCOMPILING AND CMAKE_CROSSCOMPILING_EMULATOR)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "\",\"" words)
  set_property(TARGET funnel_test_support case-program_exit_completes_outstanding_tasks
    APPEND PROPERTY COMPILE_DEFINITIONS "CROSS_EMULATOR=\"${words}\"")
endif()

# add_probes(NAME FOLDER) makes a program of the probes in a folder.
function(add_probes name folder)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
  funnel_add_offload_program(${name} SOURCES ${sources})
  funnel_compile_by_folder(${name})
endfunction()

add_probes(probe probes)
target_compile_options(probe PRIVATE -gline-tables-only)
funnel_add_offload_program(shared-memory SOURCES loading/shared_memory.cpp)
funnel_add_offload_program(probe-reset SOURCES loading/reset.cpp)
target_include_directories(probe-reset SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# Unlike GNU ld, lld would not export this for libomptarget to call.
target_link_options(probe-reset PRIVATE "LINKER:--export-dynamic-symbol=*getPermanentLibrary*")

add_probes(probe-foreign foreign)
funnel_cuda_sources(probe-foreign foreign/kernels.cu)
target_link_libraries(probe-foreign PRIVATE funnel_pragmas)
if(TARGET CUDA::cufft)
  target_compile_definitions(probe-foreign PRIVATE HAS_CUFFT)
  target_link_libraries(probe-foreign PRIVATE CUDA::cufft)
endif()
if(TARGET sample-gemm)
  list(APPEND programs sample-gemm)
endif()

add_executable(loader loading/loader.cpp)
target_include_directories(loader SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(loader PRIVATE funnel_warnings ${CMAKE_DL_LIBS})
foreach(factor 3 5)
  funnel_add_offload_program(plugin${factor} SOURCES loading/plugin.cpp SHARED)
  target_compile_definitions(plugin${factor} PRIVATE FACTOR=${factor})
endforeach()
funnel_add_offload_program(devices SOURCES loading/devices.cpp)

# Outside lib/, where it would be taken for the driver.
add_library(closed_gpu MODULE loading/closed_gpu.cpp loading/idle_driver.cpp)
set_target_properties(closed_gpu PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/closed_gpu)
target_link_libraries(closed_gpu PRIVATE funnel_internal funnel_warnings)
list(APPEND programs probe-foreign devices closed_gpu)

funnel_add_offload_program(differential SOURCES reshaping/differential.cpp)
funnel_add_offload_program(differential-stock SOURCES reshaping/differential.cpp NO_RESHAPE)
if(FUNNEL_LLVM_VERSION GREATER 20)
  # LLVM 22's OpenMP optimiser takes many minutes over so many of clang's own reductions.
  target_link_options(differential-stock PRIVATE
    "SHELL:-Xoffload-linker-nvptx64-nvidia-cuda -mllvm=-openmp-opt-disable")
endif()
list(APPEND programs differential differential-stock)

add_subdirectory(early)
add_subdirectory(stand_ins)

set(FUNNEL_TEST_SEEDS 20 CACHE STRING "Under how many seeds each case runs on the emulator")
if(NOT FUNNEL_TEST_SEEDS MATCHES "^[1-9][0-9]*$")
  message(FATAL_ERROR "FUNNEL_TEST_SEEDS is '${FUNNEL_TEST_SEEDS}'; set it to a number from 1 on")
endif()

# add_suite(NAME file...) makes a program with the ordering tests and those in the files.
function(add_suite name)
  add_executable(${name} builds_test.cpp cases_test.cpp early_return_test.cpp harness.cpp
    interface_test.cpp lifetime_test.cpp ${ARGN})
  # They only start programs, so optimising them would be a waste of build time.
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE LIBOMPTARGET="${FUNNEL_LIBOMPTARGET}"
    HAS_MPI=$<BOOL:${FUNNEL_MPIRUN}> HAS_PLUGIN=$<BOOL:${FUNNEL_PLUGIN}>
    IS_CROSS_BUILD=$<BOOL:${CMAKE_CROSSCOMPILING}> CASE_SEEDS=${FUNNEL_TEST_SEEDS}
    CLOSED_GPU_FOLDER="$<TARGET_FILE_DIR:closed_gpu>" GPU_ARCH="${FUNNEL_GPU_ARCH}")
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  funnel_compile_by_folder(${name})
  target_link_libraries(${name} PRIVATE
    funnel_test_support funnel_nvidia funnel_warnings nlohmann_json::nlohmann_json)
  add_dependencies(${name} ${case_programs} early_probes stand_ins
    loader plugin3 plugin5 probe probe-reset shared-memory)
endfunction()

add_suite(program_tests command_test.cpp devices_test.cpp faults_test.cpp foreign_test.cpp
  reshaping_test.cpp workloads_test.cpp)
add_dependencies(program_tests ${programs} bench-ordinary bench-tasks)
add_dependencies(program_tests funnel_cli funnel-experiments)
funnel_gpu_test(program_tests)

# A cross build runs its programs slowly, and may have none of CUDA's libraries for its target.
set(suite program_tests)
if(CMAKE_CROSSCOMPILING)
  set(suite ordering_tests)
  add_suite(ordering_tests)
endif()
gtest_discover_tests(${suite} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 600)
