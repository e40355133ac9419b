# One unit with the harness, since the headers that they share cost the most.
add_executable(sar_tests command_test.cpp model_test.cpp ../programs/harness.cpp)
set_target_properties(sar_tests PROPERTIES UNITY_BUILD ON)
target_compile_options(sar_tests PRIVATE -O0)
target_compile_definitions(sar_tests PRIVATE MPIRUN="${FUNNEL_MPIRUN}")
target_include_directories(sar_tests SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(sar_tests PRIVATE
  funnel_sar_model funnel_kernels funnel_test_support funnel_nvidia funnel_warnings
  nlohmann_json::nlohmann_json)
add_dependencies(sar_tests funnel-sar)
gtest_discover_tests(sar_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
funnel_gpu_test(sar_tests)
