add_executable(experiments_tests command_test.cpp format_test.cpp)
funnel_compile_by_folder(experiments_tests)
target_compile_definitions(experiments_tests PRIVATE FUNNEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# They only start programs, so optimising them would be a waste of build time.
target_compile_options(experiments_tests PRIVATE -O0)
target_link_libraries(experiments_tests PRIVATE
  funnel_test_support nlohmann_json::nlohmann_json funnel_warnings)
add_dependencies(experiments_tests
  funnel-experiments funnel-bench bench-kernels bench-processes bench-reductions)
gtest_discover_tests(experiments_tests DISCOVERY_MODE PRE_TEST)

# The samples run on each rig, and so on a GPU, with the other whole programs.
target_sources(program_tests PRIVATE samples_test.cpp)
add_dependencies(program_tests sample-threads sample-pipeline sample-urgent)
