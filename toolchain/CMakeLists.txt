include(cmake/Layout.cmake)

# Sets OUT to the other arguments as shell words.
function(funnel_shell_quote out)
  list(TRANSFORM ARGN REPLACE "'" "'\\\\''")
  list(JOIN ARGN "' '" words)
  set(${out} "'${words}'" PARENT_SCOPE)
endfunction()

function(funnel_add_wrapper name clang)
  funnel_shell_quote(quoted_clang ${clang})
  funnel_shell_quote(quoted_flags ${FUNNEL_OFFLOAD_FLAGS})
  funnel_shell_quote(quoted_no_emulator_flags ${FUNNEL_NO_EMULATOR_FLAGS})
  funnel_shell_quote(quoted_unoptimised_flags ${FUNNEL_UNOPTIMISED_FLAGS})
  funnel_shell_quote(quoted_place_flags ${FUNNEL_PLACE_FLAGS})
  funnel_shell_quote(quoted_no_reshape_flags ${FUNNEL_NO_RESHAPE_FLAGS})
  funnel_shell_quote(quoted_cuda_path ${FUNNEL_CUDA_PATH})
  cmake_path(GET CUDA_cudart_static_LIBRARY PARENT_PATH cuda_library_dir)
  funnel_shell_quote(quoted_cuda_library_dir ${cuda_library_dir})
  funnel_shell_quote(quoted_llvm_library_dir ${FUNNEL_LLVM_LIBRARY_DIR})
  configure_file(wrapper/funnel-cc.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} @ONLY)
  # Install.cmake installs each of these from bin/, and gives it a name with LLVM's version too.
  set_property(GLOBAL APPEND PROPERTY FUNNEL_WRAPPERS ${name})
endfunction()

funnel_add_wrapper(funnel-cc ${CMAKE_C_COMPILER})
funnel_add_wrapper(funnel-c++ ${CMAKE_CXX_COMPILER})
foreach(part offload-arch compile-cuda.sh find-cuda.sh
    repairs/clang-linker-wrapper repairs/complex_cmath.h)
  configure_file(wrapper/${part} ${PROJECT_BINARY_DIR}/libexec/funnel/${part} COPYONLY)
endforeach()

# The wrappers find all public headers in one folder.
foreach(part runtime kernels pragmas)
  set(folder ${PROJECT_SOURCE_DIR}/${part}/include)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
  foreach(header IN LISTS headers)
    cmake_path(GET header PARENT_PATH parent)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/${parent})
    file(CREATE_LINK ${folder}/${header} ${PROJECT_BINARY_DIR}/include/${header} SYMBOLIC)
  endforeach()
endforeach()

# With this link, a program that plain clang linked needs only lib/ on its library path.
file(REAL_PATH ${FUNNEL_LIBOMPTARGET} libomptarget)
cmake_path(GET libomptarget FILENAME libomptarget_name)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK ${libomptarget} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${libomptarget_name} SYMBOLIC)
# The loader then looks beside that link for the libraries that libomptarget needs.
file(GLOB needed ${FUNNEL_LLVM_LIBRARY_DIR}/libLLVM*.so.${FUNNEL_LLVM_VERSION}*
  ${FUNNEL_LLVM_LIBRARY_DIR}/../libLLVM*.so.${FUNNEL_LLVM_VERSION}*)
foreach(library IN LISTS needed)
  cmake_path(GET library FILENAME name)
  file(CREATE_LINK ${library} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
endforeach()

add_subdirectory(cli)
# The command of another build finds this one by that name, on PATH.
file(CREATE_LINK funnel ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/funnel-${FUNNEL_LLVM_VERSION} SYMBOLIC)

# Programs from before the runtime had a version ask for "libfunnel.so". `funnel run` preloads this
# empty library of that name too, so that they neither miss it nor load a second runtime.
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(funnel_old_name SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(funnel_old_name PROPERTIES
  OUTPUT_NAME funnel LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/funnel)
add_dependencies(funnel_cli funnel_old_name)

if(FUNNEL_INSTALL)
  set_target_properties(funnel-selftest PROPERTIES
    INSTALL_RPATH ${FUNNEL_LLVM_LIBRARY_DIR} BUILD_WITH_INSTALL_RPATH ON)
endif()
