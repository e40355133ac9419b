# Debian 12 has pocketfft only among gemmi's headers.
find_path(POCKETFFT_INCLUDE_DIR pocketfft_hdronly.h PATH_SUFFIXES gemmi/third_party REQUIRED)
find_path(STB_INCLUDE_DIR stb/stb_image_write.h REQUIRED)

add_library(funnel_sar_model STATIC
  model/encode.cpp model/fft.cpp model/filters.cpp model/geometry.cpp model/letters.cpp
  model/scene.cpp model/verdict.cpp)
target_include_directories(funnel_sar_model PUBLIC .)
target_include_directories(funnel_sar_model SYSTEM PRIVATE ${POCKETFFT_INCLUDE_DIR} ${STB_INCLUDE_DIR})
# Each of the sample's own threads runs its transforms, and finds their plans in pocketfft's cache.
target_compile_definitions(funnel_sar_model PRIVATE POCKETFFT_NO_MULTITHREADING POCKETFFT_CACHE_SIZE=16)
target_compile_options(funnel_sar_model PRIVATE -fopenmp -fno-math-errno)
target_link_options(funnel_sar_model INTERFACE -fopenmp)
target_link_libraries(funnel_sar_model PRIVATE funnel_warnings)

# It only parses and prints, and optimising those libraries is slow.
add_library(funnel_sar_command OBJECT
  command/compare.cpp command/detect.cpp command/main.cpp command/measure.cpp command/reference.cpp)
target_compile_options(funnel_sar_command PRIVATE -O0)
target_include_directories(funnel_sar_command PRIVATE .. ${PROJECT_SOURCE_DIR}/bench ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(funnel_sar_command PRIVATE
  funnel_kernels funnel_ranks funnel_sar_model fmt::fmt-header-only nlohmann_json::nlohmann_json
  funnel_warnings)

funnel_add_offload_program(funnel-sar NO_RESHAPE SOURCES
  pipeline/contexts.cpp pipeline/cpu_former.cpp pipeline/detector.cpp pipeline/device_fft.cpp
  pipeline/gpu_former.cpp pipeline/pipeline.cpp)
target_compile_options(funnel-sar PRIVATE -fno-math-errno)
# The baseline of a context for each thread launches the library's kernels by itself. The library
# does not export those.
funnel_cuda_sources(funnel-sar ${PROJECT_SOURCE_DIR}/kernels/correlate.cu)
target_include_directories(funnel-sar PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(funnel-sar PRIVATE
  funnel_sar_command funnel_sar_model funnel_pragmas funnel_ranks funnel_bench_cuda)
if(TARGET CUDA::cufft)
  target_compile_definitions(funnel-sar PRIVATE HAS_CUFFT)
  target_link_libraries(funnel-sar PRIVATE CUDA::cufft)
endif()

funnel_compile_by_folder(funnel_sar_model funnel_sar_command funnel-sar)
