set(headers $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# Programs find these functions in libfunnel_kernels. They are compiled apart, so that the kernels'
# own sources cannot see this folder's headers.
add_library(funnel_launchers OBJECT forward.cpp launch.cpp)
target_include_directories(funnel_launchers PRIVATE include ../kernels ../kernels/include)
target_link_libraries(funnel_launchers PRIVATE funnel funnel_warnings)
target_sources(funnel_kernels PRIVATE $<TARGET_OBJECTS:funnel_launchers>)

add_library(funnel_pragmas INTERFACE)
target_include_directories(funnel_pragmas INTERFACE ${headers})
target_link_libraries(funnel_pragmas INTERFACE funnel funnel_kernels)

# MPI is optional: -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON builds without it.
find_package(MPI QUIET COMPONENTS C)
# Shared, so that its users need neither MPI's headers nor its link flags.
add_library(funnel_ranks SHARED ranks.cpp)
target_include_directories(funnel_ranks PUBLIC ${headers})
target_include_directories(funnel_ranks PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_compile_features(funnel_ranks PUBLIC cxx_std_20)
target_link_libraries(funnel_ranks PRIVATE funnel_warnings)
funnel_export_only(funnel_ranks ranks.map)
if(MPI_C_FOUND)
  target_compile_definitions(funnel_ranks PRIVATE FUNNEL_HAS_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(funnel_ranks PRIVATE MPI::MPI_C)
  set(FUNNEL_MPIRUN ${MPIEXEC_EXECUTABLE} CACHE INTERNAL "The launcher, or empty without MPI")
else()
  message(STATUS "No MPI: programs run as one rank")
  set(FUNNEL_MPIRUN "" CACHE INTERNAL "The launcher, or empty without MPI")
endif()
