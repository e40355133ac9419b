# Other builds of libomptarget, for builds_test.cpp. Each lies in a folder of its own, which a test
# puts on the library path.
add_custom_target(stand_ins)

function(add_stand_in target file)
  add_library(${target} SHARED ${ARGN})
  cmake_path(GET file FILENAME name)
  cmake_path(GET file PARENT_PATH folder)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} SUFFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/stand-ins/${folder})
  target_link_libraries(${target} PRIVATE funnel_internal funnel_warnings)
  add_dependencies(stand_ins ${target})
endfunction()

add_stand_in(stand_in_driver driver/libcuda.so.1 driver.cpp ../loading/idle_driver.cpp)
add_stand_in(stand_in_neighbour neighbour/libneighbour.so $<TARGET_OBJECTS:mock_library>)

add_library(idle_llvm OBJECT idle_llvm.cpp)
target_link_libraries(idle_llvm PRIVATE funnel_internal funnel_warnings)
file(REAL_PATH ${FUNNEL_LIBOMPTARGET} libomptarget)
cmake_path(GET libomptarget FILENAME libomptarget)
foreach(form opens links unknown)
  set(target stand_in_${form})
  add_stand_in(${target} ${form}/${libomptarget} libomptarget.cpp $<TARGET_OBJECTS:idle_llvm>)
  set_target_properties(${target} PROPERTIES BUILD_RPATH $ORIGIN/../neighbour)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
endforeach()

# Unlike the first, these two have import slots that are filled at once, and then made read-only.
foreach(target stand_in_links stand_in_unknown)
  target_compile_definitions(${target} PRIVATE LINKS_DRIVER)
  target_compile_options(${target} PRIVATE -fno-plt)
  target_link_options(${target} PRIVATE LINKER:-z,relro,-z,now)
  target_link_libraries(${target} PRIVATE stand_in_driver)
endforeach()
target_compile_definitions(stand_in_unknown PRIVATE CALLS_UNKNOWN_FUNCTION)

funnel_add_offload_program(probe-stand-in SOURCES program.cpp)
target_include_directories(probe-stand-in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
add_dependencies(stand_ins probe-stand-in)
