# A twin image, which links no OpenMP library, and the cubin beside it.
add_library(driver_twin_image MODULE images/twin.cpp)
target_compile_options(driver_twin_image PRIVATE -fopenmp -fno-sanitize=all)
target_link_options(driver_twin_image PRIVATE LINKER:-Bsymbolic)
target_link_libraries(driver_twin_image PRIVATE funnel_warnings)
set_target_properties(driver_twin_image PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(ptx ${CMAKE_CURRENT_SOURCE_DIR}/images/cubin.ptx)
set(cubin ${CMAKE_CURRENT_BINARY_DIR}/image.cubin)
add_custom_command(OUTPUT ${cubin} DEPENDS ${ptx} VERBATIM
  COMMAND ${FUNNEL_CUDA_PATH}/bin/ptxas -arch=sm_80 ${ptx} -o ${cubin})
add_custom_target(driver_cubin_image DEPENDS ${cubin})

add_executable(driver_conformance conformance_test.cpp)
target_link_libraries(driver_conformance PRIVATE funnel_nvidia)

add_executable(driver_emulator emulator_test.cpp twin_image_test.cpp)
funnel_compile_by_folder(driver_emulator)
target_compile_definitions(driver_emulator PRIVATE
  FUNNEL_TWIN_IMAGE="$<TARGET_FILE:driver_twin_image>"
  FUNNEL_CUBIN_IMAGE="${cubin}")
add_dependencies(driver_emulator driver_twin_image driver_cubin_image)

foreach(suite driver_conformance driver_emulator)
  target_link_libraries(${suite} PRIVATE funnel_emulator funnel_warnings GTest::gtest_main)
  target_compile_options(${suite} PRIVATE -O0)
  gtest_discover_tests(${suite} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 60)
endforeach()
