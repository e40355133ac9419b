# Another project that uses an installed Funnel from Fortran. With WITH_C it has C too.
cmake_minimum_required(VERSION 3.25)
project(Outside LANGUAGES Fortran)
if(WITH_C)
  enable_language(C)
endif()
find_package(Funnel REQUIRED)

add_library(doubling STATIC doubling.F90)
funnel_enable_offload(doubling)

add_executable(static main.f90)
target_link_libraries(static PRIVATE doubling)

add_library(doubling_shared SHARED doubling.F90)
set_target_properties(doubling_shared PROPERTIES Fortran_MODULE_DIRECTORY shared_modules)
funnel_enable_offload(doubling_shared)

add_executable(shared main.f90)
target_include_directories(shared PRIVATE ${PROJECT_BINARY_DIR}/shared_modules)
target_link_libraries(shared PRIVATE doubling_shared)

if(WITH_C)
  file(WRITE ${PROJECT_BINARY_DIR}/term.c "#pragma omp begin declare target\n"
    "int term(void) { return 0; }\n#pragma omp end declare target\n")
  add_executable(mixed main.f90 doubling.F90 ${PROJECT_BINARY_DIR}/term.c)
  set_target_properties(mixed PROPERTIES Fortran_MODULE_DIRECTORY mixed_modules)
  target_compile_definitions(mixed PRIVATE TERM_IS_IN_C)
  funnel_enable_offload(mixed)
endif()
