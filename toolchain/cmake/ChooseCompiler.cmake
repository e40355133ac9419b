# A build of Funnel serves the LLVM whose clang compiles it. Include this file before project(): it
# chooses that compiler where the user has named none.

set(FUNNEL_LLVM "" CACHE STRING
  "The folder in which LLVM is installed, or its major version (default: the clang on PATH)")

function(funnel_default_compiler language variable program)
  if(FUNNEL_LLVM MATCHES "^[0-9]+$")
    set(names ${program}-${FUNNEL_LLVM})
  else()
    set(names ${program}-19 ${program} ${program}-22 ${program}-21 ${program}-20)
  endif()
  if(FUNNEL_LLVM AND NOT FUNNEL_LLVM MATCHES "^[0-9]+$")
    cmake_path(APPEND FUNNEL_LLVM bin ${program} OUTPUT_VARIABLE compiler)
    if(NOT IS_ABSOLUTE "${compiler}" OR NOT EXISTS "${compiler}")
      message(FATAL_ERROR "FUNNEL_LLVM is '${FUNNEL_LLVM}'; set it to the absolute path of the "
        "folder that has bin/${program}")
    endif()
    # CMake would forget every other setting if the compiler changed.
    if(DEFINED CMAKE_${language}_COMPILER AND NOT CMAKE_${language}_COMPILER PATH_EQUAL compiler)
      message(FATAL_ERROR "FUNNEL_LLVM asks for ${compiler}, but this build has "
        "${CMAKE_${language}_COMPILER}; use a fresh build folder for each LLVM")
    endif()
    set(CMAKE_${language}_COMPILER "${compiler}" CACHE FILEPATH "The ${language} compiler")
  elseif(NOT DEFINED CMAKE_${language}_COMPILER AND "$ENV{${variable}}" STREQUAL "")
    find_program(CMAKE_${language}_COMPILER NAMES ${names})
    if(NOT CMAKE_${language}_COMPILER)
      unset(CMAKE_${language}_COMPILER CACHE)
      list(GET names 0 name)
      message(FATAL_ERROR "${name} is not on PATH; run 'toolchain/run build' to install it, "
        "or name an installation with -DFUNNEL_LLVM=FOLDER")
    endif()
  endif()
endfunction()

funnel_default_compiler(C CC clang)
funnel_default_compiler(CXX CXX clang++)
