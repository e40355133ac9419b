# These two only start programs, and optimising them, CLI11 above all, takes longer than everything
# that it could save.
add_compile_options(-O0)

add_library(funnel_children STATIC child.cpp)
target_include_directories(funnel_children INTERFACE ..)
target_link_libraries(funnel_children PUBLIC fmt::fmt-header-only PRIVATE funnel_warnings)

add_executable(funnel_cli gpus.cpp installation.cpp main.cpp mps.cpp ranks.cpp run.cpp)
set_target_properties(funnel_cli PROPERTIES OUTPUT_NAME funnel)
funnel_compile_by_folder(funnel_cli)
target_compile_definitions(funnel_cli PRIVATE
  FUNNEL_VERSION="${PROJECT_VERSION}" FUNNEL_LLVM_LIBRARY_DIR="${FUNNEL_LLVM_LIBRARY_DIR}")
target_link_libraries(funnel_cli PRIVATE CLI11::CLI11 funnel_children funnel_internal funnel_warnings)
add_dependencies(funnel_cli funnel)
