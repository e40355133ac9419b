add_library(funnel_bench_reductions OBJECT measure.cpp)
target_include_directories(funnel_bench_reductions PRIVATE ..)
target_compile_options(funnel_bench_reductions PUBLIC -fopenmp PRIVATE -O2)
target_link_options(funnel_bench_reductions PUBLIC -fopenmp)
target_link_libraries(funnel_bench_reductions PUBLIC funnel_analytics_engine funnel_warnings)

add_executable(bench-reductions main.cpp)
target_link_libraries(bench-reductions PRIVATE funnel_bench_reductions funnel_bench_harness)
set_target_properties(bench-reductions PROPERTIES BUILD_RPATH ${FUNNEL_LLVM_LIBRARY_DIR})
