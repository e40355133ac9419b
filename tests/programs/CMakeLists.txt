# Whole OpenMP programs, run under Funnel as a user would run them.

# Each case is a plain OpenMP program that checks one rule by itself. Its "// Path:" lines are
# compiled into cases_test.cpp, which also runs on hosts that have no sources.
file(GLOB cases CONFIGURE_DEPENDS cases/*.cpp cases/*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${cases})
set(case_list)
set(programs)
foreach(source IN LISTS cases)
  cmake_path(GET source STEM name)
  funnel_add_offload_program(case-${name} SOURCES ${source})
  target_include_directories(case-${name} PRIVATE .)
  file(STRINGS ${source} path REGEX "^// Path: ")
  list(TRANSFORM path REPLACE "^// Path: " "")
  list(JOIN path ", " path)
  string(APPEND case_list "{\"${name}\", \"${path}\"},\n")
  list(APPEND programs case-${name})
endforeach()
file(CONFIGURE OUTPUT cases.inc CONTENT "${case_list}")

funnel_add_offload_program(probe SOURCES
  probes/interface.cpp probes/lifetime.cpp probes/main.cpp probes/process.cpp probes/progress.cpp
  probes/waits.cpp)
funnel_compile_by_folder(probe)
target_compile_options(probe PRIVATE -gline-tables-only)
funnel_add_offload_program(shared-memory SOURCES loading/shared_memory.cpp)
funnel_add_offload_program(probe-reset SOURCES loading/reset.cpp)
target_include_directories(probe-reset SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
foreach(program probe probe-reset shared-memory)
  target_include_directories(${program} PRIVATE .)
endforeach()

funnel_add_offload_program(probe-foreign SOURCES
  foreign/interop.cpp foreign/launches.cpp foreign/main.cpp foreign/neighbours.cpp)
funnel_compile_by_folder(probe-foreign)
funnel_cuda_sources(probe-foreign foreign/kernels.cu)
target_include_directories(probe-foreign PRIVATE .)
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
target_include_directories(devices PRIVATE .)

# Outside lib/, where it would be taken for the driver.
add_library(closed_gpu MODULE loading/closed_gpu.cpp loading/idle_driver.cpp)
set_target_properties(closed_gpu PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/closed_gpu)
target_link_libraries(closed_gpu PRIVATE funnel_internal funnel_warnings)
list(APPEND programs probe probe-foreign probe-reset shared-memory loader plugin3 plugin5
  devices closed_gpu)

add_subdirectory(early)
add_subdirectory(stand_ins)
list(APPEND programs early_probes stand_ins)

add_executable(program_tests
  builds_test.cpp cases_test.cpp command_test.cpp devices_test.cpp early_return_test.cpp
  faults_test.cpp foreign_test.cpp harness.cpp interface_test.cpp lifetime_test.cpp
  workloads_test.cpp)
# They only start programs, so optimising them would be a waste of build time.
target_compile_options(program_tests PRIVATE -O0)
target_compile_definitions(program_tests PRIVATE LIBOMPTARGET="${FUNNEL_LIBOMPTARGET}"
  HAS_MPI=$<BOOL:${FUNNEL_MPIRUN}> HAS_PLUGIN=$<BOOL:${FUNNEL_PLUGIN}>
  CLOSED_GPU_FOLDER="$<TARGET_FILE_DIR:closed_gpu>" GPU_ARCH="${FUNNEL_GPU_ARCH}")
target_include_directories(program_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
funnel_compile_by_folder(program_tests)
target_link_libraries(program_tests PRIVATE
  funnel_test_support funnel_nvidia funnel_warnings nlohmann_json::nlohmann_json)
add_dependencies(program_tests ${programs} bench-ordinary bench-tasks)
add_dependencies(program_tests funnel_cli funnel-experiments)
gtest_discover_tests(program_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
funnel_gpu_test(program_tests)
