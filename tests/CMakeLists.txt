find_package(GTest REQUIRED)
include(GoogleTest)

add_library(funnel_test_support STATIC support/process.cpp)
target_include_directories(funnel_test_support PUBLIC .)
target_link_libraries(funnel_test_support PUBLIC GTest::gmock GTest::gtest_main PRIVATE funnel_warnings)

foreach(part driver tools plugin runtime programs property experiments kernels sar observe reductions install)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
