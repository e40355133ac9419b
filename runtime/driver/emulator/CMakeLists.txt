find_path(FFI_INCLUDE_DIR ffi.h REQUIRED)
find_library(FFI_LIBRARY ffi REQUIRED)

add_library(funnel_emulator STATIC
  calls/device.cpp
  calls/graph.cpp
  calls/memory.cpp
  calls/module.cpp
  calls/stream.cpp
  constant_memory.cpp
  emulator.cpp
  engine.cpp
  fault_guard.cpp
  machine.cpp
  memory.cpp
  output.cpp
  twin/cubin.cpp
  twin/invoke.cpp
  twin/library.cpp
  twin/openmp.cpp
  twin/registry.cpp)
funnel_compile_by_folder(funnel_emulator)
target_include_directories(funnel_emulator SYSTEM PRIVATE ${FFI_INCLUDE_DIR})
target_link_libraries(funnel_emulator PUBLIC funnel_internal PRIVATE funnel_warnings ${FFI_LIBRARY})
