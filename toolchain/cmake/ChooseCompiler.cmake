# Funnel's hooks follow LLVM 19's ABI, so everything is built with clang 19. Include this file
# before project(): it chooses that compiler where the user has named none.

function(funnel_default_compiler language variable program)
  if(DEFINED CMAKE_${language}_COMPILER OR NOT "$ENV{${variable}}" STREQUAL "")
    return()
  endif()
  find_program(CMAKE_${language}_COMPILER NAMES ${program}-19 ${program})
  if(NOT CMAKE_${language}_COMPILER)
    unset(CMAKE_${language}_COMPILER CACHE)
    message(FATAL_ERROR "${program}-19 is not on PATH; run 'toolchain/run build' to install it")
  endif()
endfunction()

funnel_default_compiler(C CC clang)
funnel_default_compiler(CXX CXX clang++)
