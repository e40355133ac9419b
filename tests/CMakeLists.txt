find_package(GTest REQUIRED)
include(GoogleTest)

add_library(funnel_test_support STATIC support/process.cpp)
target_include_directories(funnel_test_support PUBLIC .)
target_link_libraries(funnel_test_support
  PUBLIC funnel_child GTest::gmock GTest::gtest_main PRIVATE funnel_warnings)

# The suites `experiments`, `kernels` and `observe` add their tests to the program of `programs`.
set(all_suites
  driver tools plugin runtime programs property experiments kernels sar observe reductions fortran install)
set(FUNNEL_TEST_SUITES "" CACHE STRING "The folders in tests/ to build, such as tools,property (default: all)")
string(REPLACE "," ";" suites "${FUNNEL_TEST_SUITES}")
foreach(suite IN LISTS suites)
  if(NOT suite IN_LIST all_suites)
    list(JOIN all_suites "," choices)
    message(FATAL_ERROR "FUNNEL_TEST_SUITES has '${suite}'; choose among ${choices}")
  endif()
endforeach()
if(NOT suites)
  set(suites ${all_suites})
elseif(suites MATCHES "experiments|kernels|observe")
  list(APPEND suites programs)
endif()

foreach(suite IN LISTS all_suites)
  if(suite IN_LIST suites AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${suite}/CMakeLists.txt)
    add_subdirectory(${suite})
  endif()
endforeach()
