set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# The hooks read thread-local state on every host task.
add_compile_options(-ftls-model=initial-exec -fno-plt)

# What every part of the runtime compiles with.
add_library(funnel_internal INTERFACE)
target_include_directories(funnel_internal INTERFACE . include)
target_include_directories(funnel_internal SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(funnel_internal INTERFACE
  fmt::fmt-header-only Boost::headers Threads::Threads ${CMAKE_DL_LIBS})

add_library(funnel_nvidia STATIC driver/nvidia.cpp)
target_link_libraries(funnel_nvidia PUBLIC funnel_internal PRIVATE funnel_warnings)

find_path(FUNNEL_CUPTI_INCLUDE_DIR cupti.h
  HINTS ${CUDAToolkit_INCLUDE_DIRS} ${FUNNEL_CUDA_PATH}/extras/CUPTI/include)
add_library(funnel_cupti STATIC driver/cupti.cpp)
target_link_libraries(funnel_cupti PUBLIC funnel_internal PRIVATE funnel_warnings)
if(FUNNEL_CUPTI_INCLUDE_DIR AND CUDA_cupti_LIBRARY)
  cmake_path(GET CUDA_cupti_LIBRARY PARENT_PATH folder)
  target_compile_definitions(funnel_cupti PRIVATE FUNNEL_CUPTI_FOLDER="${folder}")
  target_include_directories(funnel_cupti SYSTEM PRIVATE ${FUNNEL_CUPTI_INCLUDE_DIR})
endif()

add_subdirectory(driver/emulator)

# The copy kernel's image, as a list of bytes. It is made when CMake configures, so that clang-tidy
# can read its includer before anything is built.
set(copy_kernel ${CMAKE_CURRENT_SOURCE_DIR}/schedule/copy_kernel.cu)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${copy_kernel})
file(MD5 ${copy_kernel} recipe)
string(APPEND recipe "${FUNNEL_NVCC_FLAGS}")
if(NOT recipe STREQUAL FUNNEL_COPY_KERNEL_RECIPE OR NOT EXISTS ${generated}/copy_kernel.inc)
  file(MAKE_DIRECTORY ${generated})
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${FUNNEL_NVCC_FLAGS}
    -fatbin ${copy_kernel} -o ${generated}/copy_kernel.fatbin COMMAND_ERROR_IS_FATAL ANY)
  file(READ ${generated}/copy_kernel.fatbin bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  file(WRITE ${generated}/copy_kernel.inc ${bytes})
  set(FUNNEL_COPY_KERNEL_RECIPE "${recipe}" CACHE INTERNAL "")
endif()
target_include_directories(funnel_internal INTERFACE ${generated})

# All but the hooks and the process's state, so that unit tests can link it.
add_library(funnel_core STATIC
  abi/image.cpp
  abi/llvm.cpp
  abi/place.cpp
  abi/task_data.cpp
  capture/catalog.cpp
  capture/geometry.cpp
  capture/handwritten.cpp
  capture/host_traffic.cpp
  capture/mapper_repair.cpp
  capture/mappings.cpp
  capture/offloader.cpp
  capture/plans.cpp
  capture/platform.cpp
  capture/provisions.cpp
  capture/recording.cpp
  capture/scratch.cpp
  capture/shim.cpp
  capture/translations.cpp
  driver/context.cpp
  memory/copier.cpp
  memory/pool.cpp
  memory/staging.cpp
  memory/transfer.cpp
  observe/journal.cpp
  observe/launch.cpp
  observe/report.cpp
  observe/task_graph.cpp
  observe/text.cpp
  observe/timeline.cpp
  observe/trace.cpp
  observe/visit.cpp
  order/backlog.cpp
  order/constructs.cpp
  order/dependence_table.cpp
  order/firstprivates.cpp
  order/gate.cpp
  order/host_children.cpp
  order/host_thread.cpp
  order/interop.cpp
  order/launches.cpp
  order/slow_path.cpp
  order/submit.cpp
  order/token.cpp
  order/undeferred_detach.cpp
  order/untied.cpp
  order/waits.cpp
  schedule/copy_kernel.cpp
  schedule/foreign_streams.cpp
  schedule/graph_cache.cpp
  schedule/landings.cpp
  schedule/lane.cpp
  schedule/pump.cpp
  schedule/replay.cpp
  schedule/roster.cpp
  schedule/shape.cpp
  schedule/stopwatch.cpp
  schedule/streams.cpp
  schedule/submitter.cpp
  schedule/timeline.cpp
  schedule/window.cpp
  support/error.cpp
  support/service_thread.cpp
  support/settings.cpp)
target_link_libraries(funnel_core PUBLIC funnel_emulator funnel_nvidia PRIVATE funnel_warnings)

add_library(funnel SHARED
  hooks/interop.cpp
  hooks/interop_properties.cpp
  hooks/loading.cpp
  hooks/target.cpp
  hooks/tasks.cpp
  hooks/waits.cpp
  process/api.cpp
  process/attachments.cpp
  process/binaries.cpp
  process/c_api.cpp
  process/driver_choice.cpp
  process/fault_report.cpp
  process/lane_api.cpp
  process/observation.cpp
  process/output_file.cpp
  process/pinned.cpp
  process/priority_api.cpp
  process/process.cpp
  process/statistics.cpp)
funnel_compile_by_folder(funnel_core funnel)
target_include_directories(funnel PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(funnel PRIVATE funnel_core funnel_cupti funnel_warnings nlohmann_json::nlohmann_json)
# LLVM's libraries are reached through dlsym only, but must be loaded, and behind Funnel. Its
# threads and exit handlers outlive any dlclose.
target_link_libraries(funnel PRIVATE
  -Wl,--push-state,--no-as-needed ${FUNNEL_LLVM_LIBRARY_DIR}/libomp.so ${FUNNEL_LIBOMPTARGET}
  -Wl,--pop-state)
target_link_options(funnel PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
set_target_properties(funnel PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
