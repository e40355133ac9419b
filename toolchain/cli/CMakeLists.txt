# nvcc compresses cubins with either. They are linked statically if they can be, for GPU hosts.
find_library(FUNNEL_ZSTD NAMES libzstd.a zstd REQUIRED)
find_library(FUNNEL_LZ4 NAMES liblz4.a lz4 REQUIRED)

funnel_add_offload_program(funnel-selftest SOURCES selftest.c PLAIN)

# Linking this fails a program whose standard output cannot be written. It adds nothing to a library.
add_library(funnel_output_check OBJECT checked_output.cpp)
target_include_directories(funnel_output_check PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(funnel_output_check PRIVATE funnel_warnings)
add_library(funnel_checked_output INTERFACE)
target_sources(funnel_checked_output INTERFACE
  $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:funnel_output_check>>)

# The tests and the benchmarks start programs with this too.
add_library(funnel_child STATIC child.cpp files.cpp)
target_include_directories(funnel_child INTERFACE ..)
target_link_libraries(funnel_child PRIVATE fmt::fmt-header-only funnel_warnings)
target_compile_options(funnel_child PRIVATE -O0)

add_executable(funnel_cli
  compare.cpp device_code.cpp doctor.cpp figure.cpp fit.cpp gpus.cpp installation.cpp libraries.cpp
  machine_checks.cpp main.cpp mps.cpp occupancy.cpp other_builds.cpp program_checks.cpp ranks.cpp
  run.cpp supervisor.cpp table.cpp timings.cpp trial.cpp)
set_target_properties(funnel_cli PROPERTIES OUTPUT_NAME funnel)
funnel_compile_by_folder(funnel_cli)
target_include_directories(funnel_cli PRIVATE ${PROJECT_SOURCE_DIR}/bench)
target_compile_definitions(funnel_cli PRIVATE
  FUNNEL_HOME="${FUNNEL_HOME}" FUNNEL_LIBOMPTARGET_NAME="${libomptarget_name}"
  FUNNEL_VERSION="${PROJECT_VERSION}" FUNNEL_LLVM_LIBRARY_DIR="${FUNNEL_LLVM_LIBRARY_DIR}")
target_link_libraries(funnel_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json
  ${FUNNEL_ZSTD} ${FUNNEL_LZ4} funnel_checked_output funnel_child funnel_core funnel_warnings)
# It takes only the reading of images from the runtime, and none of its libraries.
target_link_options(funnel_cli PRIVATE LINKER:--as-needed)
# Optimising CLI11 takes longer than everything that it could save.
target_compile_options(funnel_cli PRIVATE -O0)
add_dependencies(funnel_cli funnel funnel-selftest)
