# Fortran programs under Funnel, and the tools that build them. Without Fortran they show as skipped.

# Each case is a subroutine with the name of its file.
include(../programs/Cases.cmake)
file(GLOB cases CONFIGURE_DEPENDS cases/*.f90 cases/*.F90)
describe_cases(${cases})
list(TRANSFORM cases REPLACE ".*/(.*)\\..90$" "  case (\"\\1\")\n    call \\1\n" OUTPUT_VARIABLE calls)
list(JOIN calls "" calls)

add_executable(fortran_tests cases_test.cpp module_test.cpp wrapper_test.cpp ../programs/harness.cpp)
set_target_properties(fortran_tests PROPERTIES UNITY_BUILD ON)
# They only start programs, so optimising them would be a waste of build time.
target_compile_options(fortran_tests PRIVATE -O0)
target_compile_definitions(fortran_tests PRIVATE
  FUNNEL_FORTRAN_OBSTACLE="${FUNNEL_FORTRAN_OBSTACLE}" FUNNEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_include_directories(fortran_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fortran_tests PRIVATE
  funnel_test_support funnel_nvidia funnel_warnings nlohmann_json::nlohmann_json)
add_dependencies(fortran_tests funnel-bench)
gtest_discover_tests(fortran_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 600 LABELS fortran)
funnel_gpu_test(fortran_tests)

if(FUNNEL_INSTALL)
  add_test(NAME Fortran.WorksFromThePrefix
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed ${PROJECT_BINARY_DIR})
  set_tests_properties(Fortran.WorksFromThePrefix PROPERTIES
    LABELS fortran SKIP_RETURN_CODE 77 COST 60 TIMEOUT 900)
endif()

if(FUNNEL_FLANG)
  enable_language(Fortran)
  configure_file(main.f90.in main.f90 @ONLY)
  foreach(program fortran-cases fortran-cases-O0)
    funnel_add_fortran_program(${program} checks.f90 frames.f90 ${cases} ${CMAKE_CURRENT_BINARY_DIR}/main.f90)
  endforeach()
  # Frames are laid out otherwise here, and the image has the client for calls of the host, as all of
  # stock flang's have. Any -g keeps the repaired linker wrapper from optimising that away.
  target_compile_options(fortran-cases-O0 PRIVATE -O0 -DUNOPTIMISED)
  target_link_options(fortran-cases-O0 PRIVATE -O1 -Wl,--device-compiler=nvptx64-nvidia-cuda=-g0)
  add_dependencies(fortran_tests fortran-cases fortran-cases-O0 sample-waves)
endif()
