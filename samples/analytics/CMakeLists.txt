find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_library(FUNNEL_LIBCSV NAMES libcsv.a csv REQUIRED)
find_library(FUNNEL_LIBICU NAMES libicuuc.a REQUIRED)

# Shared, so that its device images are linked and stored once.
add_library(funnel_analytics_engine SHARED engine/engine.cpp)
target_include_directories(funnel_analytics_engine PUBLIC .)
target_compile_options(funnel_analytics_engine PRIVATE -O2)
target_link_libraries(funnel_analytics_engine
  PUBLIC funnel funnel_ranks PRIVATE funnel_offload funnel_warnings)
set_target_properties(funnel_analytics_engine PROPERTIES BUILD_RPATH ${FUNNEL_LLVM_LIBRARY_DIR})

add_library(funnel_analytics STATIC
  cli/commands.cpp
  methods/data.cpp methods/kmeans.cpp methods/pca.cpp
  read/csv.cpp read/layout.cpp read/npy.cpp read/records.cpp read/table.cpp)
set_target_properties(funnel_analytics PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(funnel_analytics PRIVATE -fopenmp -O1)
# It only parses and prints, and optimising those libraries is slow.
set_source_files_properties(cli/commands.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_include_directories(funnel_analytics PRIVATE ..)
target_link_options(funnel_analytics PUBLIC -fopenmp)
target_link_libraries(funnel_analytics PUBLIC funnel_analytics_engine PRIVATE
  Boost::headers CLI11::CLI11 Eigen3::Eigen fmt::fmt-header-only nlohmann_json::nlohmann_json
  ${FUNNEL_LIBCSV} ${FUNNEL_LIBICU} funnel_warnings)
# Eigen has only a small matrix to solve, and its vector code is slow to compile.
target_compile_definitions(funnel_analytics PRIVATE EIGEN_DONT_VECTORIZE EIGEN_DONT_PARALLELIZE)

foreach(name kmeans pca)
  add_executable(funnel-${name} ${name}.cpp)
  target_link_libraries(funnel-${name} PRIVATE funnel_analytics funnel_warnings)
  set_target_properties(funnel-${name} PROPERTIES BUILD_RPATH ${FUNNEL_LLVM_LIBRARY_DIR})
endforeach()
