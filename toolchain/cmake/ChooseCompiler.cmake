# Funnel's hooks follow LLVM 19's ABI, so everything is built with clang 19.
# Include this file before project(), and call funnel_check_compiler() after it.

set(FUNNEL_LLVM_MAJOR 19)

function(funnel_default_compiler language variable program)
  if(DEFINED CMAKE_${language}_COMPILER OR NOT "$ENV{${variable}}" STREQUAL "")
    return()
  endif()
  find_program(CMAKE_${language}_COMPILER NAMES ${program}-${FUNNEL_LLVM_MAJOR} ${program})
  if(NOT CMAKE_${language}_COMPILER)
    unset(CMAKE_${language}_COMPILER CACHE)
    message(FATAL_ERROR
      "${program}-${FUNNEL_LLVM_MAJOR} is not on PATH; run 'toolchain/run build' to install it")
  endif()
endfunction()

function(funnel_check_compiler)
  foreach(language C CXX)
    set(id ${CMAKE_${language}_COMPILER_ID})
    set(version ${CMAKE_${language}_COMPILER_VERSION})
    if(NOT id STREQUAL "Clang" OR NOT version MATCHES "^${FUNNEL_LLVM_MAJOR}\\.")
      message(FATAL_ERROR
        "Funnel needs clang ${FUNNEL_LLVM_MAJOR}, but ${CMAKE_${language}_COMPILER} is ${id} "
        "${version}. Install clang-${FUNNEL_LLVM_MAJOR} ('toolchain/run build' does), unset CC and "
        "CXX, and configure a fresh build folder.")
    endif()
  endforeach()
endfunction()

funnel_default_compiler(C CC clang)
funnel_default_compiler(CXX CXX clang++)
