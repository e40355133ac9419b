# What every part of the runtime compiles with.
add_library(funnel_internal INTERFACE)
target_include_directories(funnel_internal INTERFACE . include)
target_include_directories(funnel_internal SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(funnel_internal INTERFACE
  fmt::fmt-header-only Boost::headers Threads::Threads ${CMAKE_DL_LIBS})

add_library(funnel_nvidia STATIC driver/nvidia.cpp)
target_link_libraries(funnel_nvidia PUBLIC funnel_internal PRIVATE funnel_warnings)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/driver/emulator/CMakeLists.txt)
  add_subdirectory(driver/emulator)
endif()

add_library(funnel SHARED api.cpp)
target_include_directories(funnel PUBLIC include)
