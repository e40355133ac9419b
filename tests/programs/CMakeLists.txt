# Whole OpenMP programs, run under Funnel as a user would run them.

# Each case is a plain OpenMP program that checks one rule by itself.
file(GLOB cases CONFIGURE_DEPENDS cases/*.cpp cases/*.c)
set(case_names)
set(programs)
foreach(source IN LISTS cases)
  cmake_path(GET source STEM name)
  funnel_add_offload_program(case-${name} SOURCES ${source})
  target_include_directories(case-${name} PRIVATE .)
  list(APPEND case_names ${name})
  list(APPEND programs case-${name})
endforeach()
list(JOIN case_names "," case_names)

add_executable(program_tests cases_test.cpp harness.cpp workloads_test.cpp)
set_source_files_properties(cases_test.cpp PROPERTIES COMPILE_DEFINITIONS CASES="${case_names}")
target_link_libraries(program_tests PRIVATE
  funnel_test_support funnel_nvidia funnel_warnings nlohmann_json::nlohmann_json)
add_dependencies(program_tests ${programs} bench-tasks)
gtest_discover_tests(program_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
funnel_gpu_test(program_tests)
