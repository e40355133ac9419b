# How Funnel's own libraries and programs are built.

add_library(funnel_warnings INTERFACE)
target_compile_options(funnel_warnings INTERFACE
  -Wall -Wextra -Wconversion $<$<BOOL:${FUNNEL_WERROR}>:-Werror>)
# This variable hides the cache's in Funnel's folders only.
list(APPEND FUNNEL_NVCC_FLAGS -Xcompiler=-Wall,-Wextra,-Wconversion)
if(FUNNEL_WERROR)
  list(APPEND FUNNEL_NVCC_FLAGS -Werror=all-warnings -Xcompiler=-Werror)
endif()

# Offloading without the runtime.
add_library(funnel_offload INTERFACE)
funnel_offload_options(options)
target_compile_options(funnel_offload INTERFACE ${options})
target_link_options(funnel_offload INTERFACE ${options})

# funnel_add_offload_program(NAME SOURCES file... [PLAIN] [SHARED] [NO_RESHAPE])
#
# Builds a C or C++ OpenMP program with both images, as bin/NAME.
#   PLAIN       does not link Funnel.
#   SHARED      builds a module for dlopen, as lib/libNAME.so.
#   NO_RESHAPE  keeps kernels as plain clang compiles them, for a comparison with stock LLVM.
function(funnel_add_offload_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PLAIN;SHARED;NO_RESHAPE" "" "SOURCES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: funnel_add_offload_program(NAME SOURCES file... [PLAIN] [SHARED] [NO_RESHAPE])")
  endif()
  if(arg_SHARED)
    add_library(${name} MODULE ${arg_SOURCES})
  else()
    add_executable(${name} ${arg_SOURCES})
  endif()
  # Clang appends libomp and libomptarget to the link line, so Funnel comes ahead of them.
  if(NOT arg_PLAIN)
    target_link_libraries(${name} PRIVATE funnel)
    target_compile_options(${name} PRIVATE ${FUNNEL_PLACE_FLAGS})
  endif()
  target_link_libraries(${name} PRIVATE funnel_offload funnel_warnings)
  if(arg_NO_RESHAPE)
    target_compile_options(${name} PRIVATE ${FUNNEL_NO_RESHAPE_FLAGS})
  endif()
  set_target_properties(${name} PROPERTIES BUILD_RPATH "$ORIGIN/../lib;${FUNNEL_LLVM_LIBRARY_DIR}")
endfunction()

# funnel_export_only(TARGET FILE)
#
# Has a shared library export just what the linker's version script in this folder names.
function(funnel_export_only target file)
  cmake_path(ABSOLUTE_PATH file)
  target_link_options(${target} PRIVATE LINKER:--version-script=${file})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${file})
endfunction()

# funnel_publish_library(TARGET NAME)
#
# Offers the target to other projects as Funnel::NAME.
function(funnel_publish_library target name)
  add_library(Funnel::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY FUNNEL_LIBRARIES ${target})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "INTERFACE_LIBRARY")
    return()
  endif()
  # The build folder is laid out as an installation, so one search path serves both.
  set_target_properties(${target} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT FUNNEL_INSTALL AND NOT FUNNEL_BUILD_TOOLS)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()
