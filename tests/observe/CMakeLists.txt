funnel_add_offload_program(observed SOURCES observed.cpp)
# ptxas cannot read a file name with a quotation mark.
target_compile_options(observed PRIVATE "SHELL:-Xarch_host -gline-tables-only")
funnel_add_offload_program(advised SOURCES advised.cpp)

# Tools that watch a program: one for OMPT, and one that stands in for Nsight.
add_library(observed-tools MODULE tools.cpp)
target_include_directories(observed-tools SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(observed-tools PRIVATE funnel_warnings)

target_sources(program_tests PRIVATE observe_test.cpp report_test.cpp)
add_dependencies(program_tests advised observed observed-tools funnel_cli sample-timeline)
