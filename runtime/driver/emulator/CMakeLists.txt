find_path(FFI_INCLUDE_DIR ffi.h REQUIRED)
find_library(FFI_LIBRARY ffi REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_library(funnel_emulator STATIC ${sources})
funnel_compile_by_folder(funnel_emulator)
target_include_directories(funnel_emulator SYSTEM PRIVATE ${FFI_INCLUDE_DIR})
target_link_libraries(funnel_emulator PUBLIC funnel_internal PRIVATE funnel_warnings ${FFI_LIBRARY})
