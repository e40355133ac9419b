# A project that knows nothing of Funnel. It gets funnel-flang as its compiler.
cmake_minimum_required(VERSION 3.25)
project(Plain LANGUAGES Fortran)

add_library(doubling STATIC ../project/doubling.F90)
add_executable(static ../project/main.f90)
target_link_libraries(static PRIVATE doubling)
