# The runtime's unit tests, which need neither LLVM's libraries nor a GPU. ctest runs them twice:
# under ASan with UBSan, and under TSan. fake/ stands in for LLVM, and for the code that clang makes.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp fake/*.cpp)

# Its cubin is optimised in every kind of build. Otherwise each kernel makes calls through pointers.
funnel_add_offload_program(printing SOURCES images/printing.cpp PLAIN SHARED)
target_compile_options(printing PRIVATE -O2 ${FUNNEL_OPTIMISED_FLAG} -fno-sanitize=all)
target_link_options(printing PRIVATE -O2 ${FUNNEL_OPTIMISED_FLAG})
set_target_properties(printing PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(add_runtime_tests name core)
  add_executable(${name} ${ARGN} ${tests})
  target_compile_definitions(${name} PRIVATE FUNNEL_PRINTING_LIBRARY="$<TARGET_FILE:printing>")
  target_link_libraries(${name} PRIVATE ${core} funnel_warnings GTest::gmock GTest::gtest_main)
  add_dependencies(${name} printing)
endfunction()

# The same without a sanitizer, for a debugger and for clang-tidy. It is built only on request.
add_runtime_tests(runtime_tests funnel_core EXCLUDE_FROM_ALL)
funnel_compile_by_folder(runtime_tests)

# The whole core is compiled again, with its assertions.
get_target_property(core_folder funnel_core SOURCE_DIR)
get_target_property(tested funnel_core SOURCES)
list(TRANSFORM tested PREPEND ${core_folder}/)
# traffic_test.cpp counts the steps of this file, in place of timing it.
set_source_files_properties(${core_folder}/capture/data/host_traffic.cpp PROPERTIES
  COMPILE_OPTIONS -fsanitize-coverage=trace-pc SKIP_UNITY_BUILD_INCLUSION ON)

function(add_sanitized_tests name sanitizers)
  set(flags -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  add_library(runtime_core_${name} OBJECT ${tested})
  target_compile_options(runtime_core_${name} PRIVATE -O1 PUBLIC ${flags} -UNDEBUG -gline-tables-only)
  target_compile_definitions(runtime_core_${name} PUBLIC _GLIBCXX_ASSERTIONS)
  target_link_options(runtime_core_${name} PUBLIC ${flags})
  target_link_libraries(runtime_core_${name} PUBLIC funnel_emulator)

  add_runtime_tests(runtime_tests_${name} runtime_core_${name})
  target_compile_options(runtime_tests_${name} PRIVATE -O0)
  target_compile_definitions(runtime_tests_${name} PRIVATE FUNNEL_COUNTS_TRAFFIC_STEPS)

  # Each is one translation unit, and clang-tidy must see a source only once.
  set_target_properties(runtime_core_${name} runtime_tests_${name} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
  gtest_discover_tests(runtime_tests_${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)
endfunction()

add_sanitized_tests(asan address,undefined)
add_sanitized_tests(tsan thread)
