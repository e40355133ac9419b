# The runtime's unit tests, which need neither LLVM's libraries nor a GPU. ctest runs them twice:
# under ASan with UBSan, and under TSan.
set(tests
  edges_test.cpp graph_test.cpp inputs_test.cpp lane_test.cpp meeting_test.cpp memory_test.cpp
  precedence_test.cpp window_test.cpp)

# The same without a sanitizer, for a debugger and for clang-tidy. It is built only on request.
add_executable(runtime_tests EXCLUDE_FROM_ALL ${tests})
target_link_libraries(runtime_tests PRIVATE funnel_core funnel_warnings GTest::gtest_main)
funnel_compile_by_folder(runtime_tests)

# The whole core is compiled again, with its assertions.
get_target_property(core_folder funnel_core SOURCE_DIR)
get_target_property(tested funnel_core SOURCES)
list(TRANSFORM tested PREPEND ${core_folder}/)

function(add_sanitized_tests name sanitizers)
  set(flags -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  add_library(runtime_core_${name} OBJECT ${tested})
  target_compile_options(runtime_core_${name} PRIVATE -O1 -ffunction-sections PUBLIC ${flags} -UNDEBUG -gline-tables-only)
  target_compile_definitions(runtime_core_${name} PUBLIC _GLIBCXX_ASSERTIONS)
  target_link_options(runtime_core_${name} PUBLIC ${flags} LINKER:--gc-sections)
  target_link_libraries(runtime_core_${name} PUBLIC funnel_emulator)

  add_executable(runtime_tests_${name} ${tests})
  target_compile_options(runtime_tests_${name} PRIVATE -O0)
  target_link_libraries(runtime_tests_${name} PRIVATE
    runtime_core_${name} funnel_warnings GTest::gtest_main)

  # Each is one translation unit, and clang-tidy must see a source only once.
  set_target_properties(runtime_core_${name} runtime_tests_${name} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
  gtest_discover_tests(runtime_tests_${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)
endfunction()

add_sanitized_tests(asan address,undefined)
add_sanitized_tests(tsan thread)
