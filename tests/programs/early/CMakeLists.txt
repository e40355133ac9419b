# The programs that early_return_test.cpp runs. The target `early_probes` stands for all of them.
add_custom_target(early_probes)

# add_mock(FILE [SOURCES file...] [LINKS mock...])
#
# Builds lib/mocks/FILE. In lib/ itself, programs would take the mocks for the real libraries.
add_library(mock_library OBJECT mocks/library.c)
target_link_libraries(mock_library PRIVATE funnel_warnings)
function(add_mock file)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  list(TRANSFORM arg_LINKS PREPEND mock-)
  add_library(mock-${file} SHARED ${arg_SOURCES} $<TARGET_OBJECTS:mock_library>)
  target_link_libraries(mock-${file} PRIVATE funnel_warnings -Wl,--no-as-needed ${arg_LINKS})
  set_target_properties(mock-${file} PROPERTIES
    PREFIX "" OUTPUT_NAME ${file} SUFFIX "" BUILD_RPATH $ORIGIN
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/mocks)
  add_dependencies(early_probes mock-${file})
endfunction()

foreach(file libcuda.so.1 libnvidia-mock.so libLLVM-mock.so libfunnel_kernels.so libplain.so)
  add_mock(${file})
endforeach()
# The suffix keeps the loader from finding NVIDIA's library in its place.
add_mock(libcudart.so.mock SOURCES mocks/cudart.c)
add_mock(libmpi_mock.so SOURCES mocks/mpi.c)
add_mock(libwith_mpi.so SOURCES mocks/mpi_user.c LINKS libmpi_mock.so)
foreach(prefix lib libmpi_)
  add_mock(${prefix}with_driver.so LINKS libcuda.so.1)
  add_mock(${prefix}with_cudart.so LINKS libcudart.so.mock)
endforeach()
add_mock(libtool.so SOURCES mocks/tool.c)
add_mock(libmalloc.so SOURCES mocks/allocator.c)
foreach(file libmalloc_new.so libwith_new.so)
  add_mock(${file} SOURCES mocks/allocator.c)
  target_compile_definitions(mock-${file} PRIVATE ALLOCATE=_Znwm)
endforeach()
add_mock(libcallback.so SOURCES mocks/callback.c)
add_mock(libinterrupted.so SOURCES mocks/interrupted.c LINKS libcallback.so libcuda.so.1)

add_library(witness SHARED witness.cpp)
target_link_libraries(witness PUBLIC funnel PRIVATE funnel_offload funnel_warnings)
set_target_properties(witness PROPERTIES BUILD_RPATH "$ORIGIN;${FUNNEL_LLVM_LIBRARY_DIR}")

# Links the witness into a program, behind Funnel.
function(add_early_probe target)
  target_link_libraries(${target} PRIVATE funnel witness funnel_warnings)
  set_target_properties(${target} PROPERTIES BUILD_RPATH "$ORIGIN/../lib;${FUNNEL_LLVM_LIBRARY_DIR}")
  add_dependencies(early_probes ${target})
endfunction()

add_probes(probe-early probes)
add_early_probe(probe-early)

add_library(unseen_clocks OBJECT unseen_clocks.cpp)
target_link_libraries(unseen_clocks PRIVATE witness funnel_warnings)
foreach(part allocator mpi)
  add_executable(probe-early-own-${part} mocks/${part}.c $<TARGET_OBJECTS:unseen_clocks>)
  set_target_properties(probe-early-own-${part} PROPERTIES ENABLE_EXPORTS ON)
  add_early_probe(probe-early-own-${part})
endforeach()

# The others link NVIDIA's libraries or MPI.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_executable(probe-early-cudart cudart.cpp)
target_include_directories(probe-early-cudart PRIVATE
  ${PROJECT_SOURCE_DIR}/kernels/include ${PROJECT_SOURCE_DIR}/pragmas/include)
target_compile_options(probe-early-cudart PRIVATE -fopenmp)
target_link_options(probe-early-cudart PRIVATE -fopenmp)
add_early_probe(probe-early-cudart)
funnel_cuda_sources(probe-early-cudart ../foreign/kernels.cu)

if(TARGET CUDA::cublas)
  funnel_add_offload_program(probe-early-cublas SOURCES cublas.cpp)
  add_early_probe(probe-early-cublas)
  target_link_libraries(probe-early-cublas PRIVATE CUDA::cublas)
endif()

if(FUNNEL_MPIRUN)
  find_package(MPI REQUIRED COMPONENTS C)
  funnel_add_offload_program(probe-early-halos SOURCES halos.cpp)
  add_early_probe(probe-early-halos)
  target_compile_definitions(probe-early-halos PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(probe-early-halos PRIVATE MPI::MPI_C)
endif()
