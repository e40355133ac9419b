# Sets OUT to the other arguments as shell words.
function(funnel_shell_quote out)
  list(TRANSFORM ARGN REPLACE "'" "'\\\\''")
  list(JOIN ARGN "' '" words)
  set(${out} "'${words}'" PARENT_SCOPE)
endfunction()

function(funnel_add_wrapper name clang)
  funnel_shell_quote(quoted_clang ${clang})
  funnel_shell_quote(quoted_flags ${FUNNEL_OFFLOAD_FLAGS})
  funnel_shell_quote(quoted_unoptimised_flags ${FUNNEL_UNOPTIMISED_FLAGS})
  funnel_shell_quote(quoted_include_dir ${PROJECT_SOURCE_DIR}/runtime/include)
  funnel_shell_quote(quoted_llvm_library_dir ${FUNNEL_LLVM_LIBRARY_DIR})
  configure_file(wrapper/funnel-cc.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} @ONLY)
endfunction()

funnel_add_wrapper(funnel-cc ${CMAKE_C_COMPILER})
funnel_add_wrapper(funnel-c++ ${CMAKE_CXX_COMPILER})
configure_file(wrapper/offload-arch ${PROJECT_BINARY_DIR}/libexec/offload-arch COPYONLY)

# With this link, a program that plain clang linked needs only lib/ on its library path.
file(REAL_PATH ${FUNNEL_LIBOMPTARGET} libomptarget)
cmake_path(GET libomptarget FILENAME libomptarget_name)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK ${libomptarget} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${libomptarget_name} SYMBOLIC)

add_executable(funnel_cli cli/main.cpp cli/run.cpp)
set_target_properties(funnel_cli PROPERTIES OUTPUT_NAME funnel)
target_compile_definitions(funnel_cli PRIVATE
  FUNNEL_VERSION="${PROJECT_VERSION}" FUNNEL_LLVM_LIBRARY_DIR="${FUNNEL_LLVM_LIBRARY_DIR}")
target_link_libraries(funnel_cli PRIVATE CLI11::CLI11 fmt::fmt-header-only funnel_warnings)
# Optimising CLI11 takes longer than everything that it could save.
target_compile_options(funnel_cli PRIVATE -O0)
add_dependencies(funnel_cli funnel)
