funnel_add_offload_program(kernel-checks SOURCES checks.cpp)
target_link_libraries(kernel-checks PRIVATE funnel_pragmas)

# The checks run on each rig, and so on a GPU, with the other whole programs.
target_sources(program_tests PRIVATE kernels_test.cpp)
add_dependencies(program_tests kernel-checks bench-kernels)
