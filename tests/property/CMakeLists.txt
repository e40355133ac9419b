# Random programs against sequential execution. Each runs in a process of its own, so that a
# crash or a hang is a failure like any other, and is shrunk.
find_package(rapidcheck REQUIRED)

add_library(property_model STATIC model.cpp scripter.cpp ordinary/model.cpp
  ordinary/object_steps.cpp ordinary/scripter.cpp ordinary/steps.cpp ordinary/strand.cpp)
target_include_directories(property_model PUBLIC .)
target_link_libraries(property_model PUBLIC Boost::headers PRIVATE funnel_warnings)

funnel_add_offload_program(property-interpreter SOURCES constructs.cpp interpreter.cpp)
funnel_add_offload_program(property-ordinary SOURCES
  ordinary/interpreter.cpp ordinary/kernels.cpp ordinary/mappings.cpp ordinary/memory.cpp
  ordinary/objects.cpp ordinary/routines.cpp)
funnel_compile_by_folder(property_model property-interpreter property-ordinary)
target_link_libraries(property-interpreter PRIVATE property_model)
target_link_libraries(property-ordinary PRIVATE property_model)

add_executable(property_tests property_test.cpp ../programs/harness.cpp)
target_include_directories(property_tests PRIVATE .)
target_link_libraries(property_tests PRIVATE
  funnel_test_support funnel_nvidia funnel_warnings nlohmann_json::nlohmann_json rapidcheck)
add_dependencies(property_tests property-interpreter property-ordinary)
gtest_discover_tests(property_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
funnel_gpu_test(property_tests)
