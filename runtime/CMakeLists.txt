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

# The image of the copy kernels, as a list of bytes. It is made when CMake configures, so that clang-tidy
# can read its includer before anything is built.
set(copy_kernel ${CMAKE_CURRENT_SOURCE_DIR}/schedule/copy_kernels.cu)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${copy_kernel})
file(MD5 ${copy_kernel} recipe)
string(APPEND recipe "${FUNNEL_NVCC_FLAGS}")
if(NOT recipe STREQUAL FUNNEL_COPY_KERNEL_RECIPE OR NOT EXISTS ${generated}/copy_kernels.inc)
  file(MAKE_DIRECTORY ${generated})
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${FUNNEL_NVCC_FLAGS}
    -fatbin ${copy_kernel} -o ${generated}/copy_kernels.fatbin COMMAND_ERROR_IS_FATAL ANY)
  file(READ ${generated}/copy_kernels.fatbin bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  file(WRITE ${generated}/copy_kernels.inc ${bytes})
  set(FUNNEL_COPY_KERNEL_RECIPE "${recipe}" CACHE INTERNAL "")
endif()
target_include_directories(funnel_internal INTERFACE ${generated})

# The core calls LLVM only through llvm/tasking.hpp, llvm/offloading.hpp and llvm/repairs.hpp. Tests
# link it with their own versions of those.
file(GLOB_RECURSE core CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  capture/*.cpp memory/*.cpp observe/*.cpp order/*.cpp schedule/*.cpp support/*.cpp)
add_library(funnel_core STATIC ${core}
  driver/context.cpp
  llvm/image.cpp
  llvm/place.cpp
  llvm/v19/binary.cpp
  llvm/v19/decode.cpp
  llvm/v19/firstprivate_repair.cpp
  llvm/v19/kernel.cpp
  llvm/v19/lambda_repair.cpp
  llvm/v22/descriptor_repair.cpp
  process/settings.cpp)
target_link_libraries(funnel_core PUBLIC funnel_emulator funnel_nvidia PRIVATE funnel_warnings)

file(GLOB edge CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  api/*.cpp hooks/*.cpp llvm/*.cpp llvm/v19/*.cpp process/*.cpp report/*.cpp)
get_target_property(core funnel_core SOURCES)
list(REMOVE_ITEM edge ${core})
add_library(funnel SHARED ${edge})
funnel_compile_by_folder(funnel_core funnel)
target_include_directories(funnel PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(funnel PRIVATE funnel_core funnel_cupti funnel_warnings nlohmann_json::nlohmann_json)
# LLVM's libraries are reached through dlsym only, but must be loaded, and behind Funnel. Its
# threads and exit handlers outlive any dlclose.
target_link_libraries(funnel PRIVATE
  -Wl,--push-state,--no-as-needed ${FUNNEL_LLVM_LIBRARY_DIR}/libomp.so ${FUNNEL_LIBOMPTARGET}
  -Wl,--pop-state)
target_link_options(funnel PRIVATE LINKER:-z,nodelete)
funnel_export_only(funnel exports.map)
