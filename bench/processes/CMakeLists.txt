funnel_add_offload_program(bench-processes-client SOURCES client.cpp)
target_link_libraries(bench-processes-client PRIVATE ${CMAKE_DL_LIBS})

add_executable(bench-processes main.cpp ${PROJECT_SOURCE_DIR}/toolchain/cli/child.cpp)
set_target_properties(bench-processes PROPERTIES UNITY_BUILD ON)
target_include_directories(bench-processes PRIVATE ${PROJECT_SOURCE_DIR}/toolchain)
target_link_libraries(bench-processes PRIVATE funnel_bench_harness)
add_dependencies(bench-processes bench-processes-client funnel_cli)
