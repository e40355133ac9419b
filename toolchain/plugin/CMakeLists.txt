# The pass plugin, which clang loads while it compiles for the GPU. It sets FUNNEL_PLUGIN to the file
# that clang is given, or to nothing if the plugin cannot be built.

find_path(FUNNEL_LLVM_INCLUDE_DIR llvm/Passes/PassBuilder.h
  PATHS ${FUNNEL_LLVM_LIBRARY_DIR}/../include ${FUNNEL_LLVM_LIBRARY_DIR}/../../include
  NO_DEFAULT_PATH)
if(NOT FUNNEL_LLVM_INCLUDE_DIR)
  message(STATUS "Funnel's compiler plugin is left out, so kernels keep LLVM's code and grids; "
    "install LLVM's headers (llvm-${FUNNEL_LLVM_VERSION}-dev) to get it")
  set(FUNNEL_PLUGIN "" CACHE INTERNAL "")
  return()
endif()

# It runs inside the compiler, which could not load it if it had the project's sanitizers or C++
# library. Only the flags that say where the system's files are still apply.
string(REGEX MATCHALL "--(gcc-install-dir|gcc-toolchain|sysroot)=[^ ]+" system "${CMAKE_CXX_FLAGS}")
list(JOIN system " " CMAKE_CXX_FLAGS)
set(CMAKE_MODULE_LINKER_FLAGS "")
foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
  string(TOUPPER ${configuration} configuration)
  set(CMAKE_CXX_FLAGS_${configuration} "")
  set(CMAKE_MODULE_LINKER_FLAGS_${configuration} "")
endforeach()
foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS LINK_LIBRARIES LINK_OPTIONS)
  set_property(DIRECTORY PROPERTY ${property} "")
endforeach()

set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/funnel)

# LLVM's own symbols come from the clang that loads the library, so it is not linked to libLLVM.
function(funnel_add_compiler_library name)
  add_library(funnel_${name} MODULE ${ARGN})
  # With a generator expression, the folder is the same for every configuration.
  set_target_properties(funnel_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} DEBUG_POSTFIX "" LIBRARY_OUTPUT_DIRECTORY $<1:${folder}>
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(funnel_${name} SYSTEM PRIVATE ${FUNNEL_LLVM_INCLUDE_DIR})
  target_compile_options(funnel_${name} PRIVATE -O1 -DNDEBUG -fno-rtti)
  target_link_libraries(funnel_${name} PRIVATE funnel_warnings)
endfunction()

funnel_add_compiler_library(loader loader.cpp)
set_target_properties(funnel_loader PROPERTIES OUTPUT_NAME plugin)
target_compile_definitions(funnel_loader PRIVATE FUNNEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(funnel_loader PRIVATE ${CMAKE_DL_LIBS})

# The bitcode of the folder `device`, as a list of bytes. It is made when CMake configures, so that
# clang-tidy can read its includer before anything is built.
set(device_flags --target=nvptx64-nvidia-cuda -march=sm_70 -std=c++20 -nogpulib -fconvergent-functions
  -fno-exceptions -Wno-unknown-cuda-version)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB device_files device/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${device_files})
file(MAKE_DIRECTORY ${generated})
execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${device_flags} -O2 -Xclang -disable-llvm-passes -w -c -emit-llvm
  -include ${CMAKE_CURRENT_SOURCE_DIR}/device/divide.hpp ${CMAKE_CURRENT_SOURCE_DIR}/device/reduce.cpp
  -o ${generated}/device_code.bc COMMAND_ERROR_IS_FATAL ANY)
file(READ ${generated}/device_code.bc bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
file(CONFIGURE OUTPUT ${generated}/device_code.inc CONTENT "${bytes}")

file(GLOB passes CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} passes/*.cpp)
funnel_add_compiler_library(passes ${passes})
target_include_directories(funnel_passes PRIVATE ${generated})
funnel_compile_by_folder(funnel_passes)

# Ninja compiles a target's sources before the libraries that it depends on are linked, but it does
# wait for a custom target.
add_custom_target(funnel_plugin)
add_dependencies(funnel_plugin funnel_loader funnel_passes)
set(FUNNEL_PLUGIN ${folder}/plugin.so CACHE INTERNAL "")
