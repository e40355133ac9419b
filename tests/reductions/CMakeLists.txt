funnel_add_offload_program(probe-reducer SOURCES probe/reducer.cpp)
target_include_directories(probe-reducer PRIVATE ${PROJECT_SOURCE_DIR}/pragmas/include)
target_compile_options(probe-reducer PRIVATE -O1)

# The data sets lie in bin/, so that a bundle takes them along.
foreach(name SOURCES.md digits.csv iris.csv wine.csv)
  configure_file(data/${name} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/data-sets/${name} COPYONLY)
endforeach()

add_executable(reductions_tests
  csv_test.cpp npy_test.cpp pacing_test.cpp results_test.cpp ../programs/harness.cpp)
set_target_properties(reductions_tests PROPERTIES UNITY_BUILD ON)
# They only start programs, so optimising them would be a waste of build time.
target_compile_options(reductions_tests PRIVATE -O0)
target_compile_definitions(reductions_tests PRIVATE HAS_MPI=$<BOOL:${FUNNEL_MPIRUN}>)
target_include_directories(reductions_tests PRIVATE ${PROJECT_SOURCE_DIR}/pragmas/include)
target_link_libraries(reductions_tests PRIVATE
  funnel_test_support funnel_nvidia funnel_warnings nlohmann_json::nlohmann_json)
add_dependencies(reductions_tests funnel-kmeans funnel-pca probe-reducer bench-reductions)
gtest_discover_tests(reductions_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
funnel_gpu_test(reductions_tests)
