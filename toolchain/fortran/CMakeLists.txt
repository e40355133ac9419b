# Fortran: funnel-flang and the module `funnel`. The build folder is laid out as an installation.
#
# FUNNEL_FLANG is the flang that lies beside the build's clang, or empty if that cannot offload.

execute_process(COMMAND ${CMAKE_C_COMPILER} -print-resource-dir
  OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(SET flang NORMALIZE ${resources}/../../../bin/flang)
# The reason has no semicolon, which would make a list of it.
set(obstacle "")
if(FUNNEL_LLVM_VERSION LESS 22)
  set(obstacle "the flang of LLVM ${FUNNEL_LLVM_VERSION} cannot offload. Build Funnel with -DFUNNEL_LLVM=22")
elseif(CMAKE_CROSSCOMPILING)
  set(obstacle "it was cross-compiled. Build Funnel on the machine itself")
elseif(NOT EXISTS ${flang})
  set(obstacle "there was no ${flang}. Add flang to that LLVM, and build Funnel again")
endif()
if(obstacle)
  set(flang "")
  set(obstacle "this build of Funnel has no Fortran, since ${obstacle}")
endif()
set(FUNNEL_FLANG "${flang}" CACHE INTERNAL "")
set(FUNNEL_FORTRAN_OBSTACLE "${obstacle}" CACHE INTERNAL "")

# Without Fortran, the build folder's wrapper only says why.
if(FUNNEL_BUILD_TOOLS)
  funnel_flang_settings()
  cmake_path(GET CUDA_cudart_static_LIBRARY PARENT_PATH cuda_library_dir)
  foreach(name flang obstacle cuda_library_dir FUNNEL_CUDA_PATH FUNNEL_LLVM_LIBRARY_DIR flang_twin
      flang_link_flags)
    string(TOLOWER quoted_${name} quoted)
    funnel_shell_quote(${quoted} ${${name}})
  endforeach()
  configure_file(funnel-flang.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/funnel-flang @ONLY)
endif()
if(NOT FUNNEL_FLANG)
  return()
endif()

foreach(part offload-flang mend-flang gpu-repairs.sed)
  configure_file(${part} ${PROJECT_BINARY_DIR}/libexec/funnel/${part} COPYONLY)
endforeach()

# The module is compiled by hand, so that a project without Fortran need not enable that language.
set(source ${PROJECT_SOURCE_DIR}/runtime/include/funnel/funnel.f90)
set(modules ${PROJECT_BINARY_DIR}/include/funnel/flang)
set(library ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libfunnel_fortran.a)
file(MAKE_DIRECTORY ${modules} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_custom_command(OUTPUT ${library}
  BYPRODUCTS ${modules}/funnel.mod funnel.o
  COMMAND ${FUNNEL_FLANG} -O2 -fPIC -std=f2018 $<$<BOOL:${FUNNEL_WERROR}>:-Werror>
    -module-dir ${modules} -c ${source} -o funnel.o
  COMMAND ${CMAKE_AR} rcs ${library} funnel.o
  DEPENDS ${source}
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(funnel_fortran ALL DEPENDS ${library})
add_dependencies(funnel_fortran funnel)

if(FUNNEL_INSTALL)
  set(FUNNEL_HOME .)
  include(../cmake/Layout.cmake OPTIONAL)
  set(home ${FUNNEL_HOME})
  install(FILES ${library} DESTINATION ${home}/lib)
  install(FILES ${modules}/funnel.mod DESTINATION ${home}/include/funnel/flang)
  install(PROGRAMS offload-flang mend-flang DESTINATION ${home}/libexec/funnel)
  install(FILES gpu-repairs.sed DESTINATION ${home}/libexec/funnel)
  if(FUNNEL_BUILD_TOOLS)
    install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/funnel-flang DESTINATION ${home}/bin)
    set_property(GLOBAL APPEND PROPERTY FUNNEL_WRAPPERS funnel-flang)
  endif()
endif()

# funnel_add_fortran_program(NAME file...)
#
# Builds one of Funnel's own programs as a user would, as bin/NAME. The folder must have called
# enable_language(Fortran).
function(funnel_add_fortran_program name)
  add_executable(${name} ${ARGN})
  funnel_enable_offload(${name})
  target_compile_options(${name} PRIVATE $<$<BOOL:${FUNNEL_WERROR}>:-Werror>)
  # CMake 3.25 has no flags for flang's build types.
  target_compile_options(${name} PRIVATE -O2 $<$<CONFIG:Debug,RelWithDebInfo>:-g>)
  # Most of flang's runtime would be dead weight in a bundle.
  target_link_options(${name} PRIVATE -Wl,--gc-sections)
  set_target_properties(${name} PROPERTIES BUILD_RPATH "$ORIGIN/../lib"
    Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}-modules)
endfunction()

if(FUNNEL_BUILD_TESTS)
  set(CMAKE_Fortran_COMPILER ${FUNNEL_FLANG} CACHE FILEPATH "The Fortran compiler")
endif()
