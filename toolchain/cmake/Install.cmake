# The folders in the build's home are fixed, since each part finds the others relative to itself.

include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/Layout.cmake)
set(package ${PROJECT_BINARY_DIR}/package)
set(home ${FUNNEL_HOME})
set(llvm ${FUNNEL_LLVM_VERSION})

install(SCRIPT toolchain/cmake/Links.cmake)
if(home STREQUAL .)
  install(CODE "funnel_for_each_home(funnel_free_plain_names)")
else()
  # With names of their own, the loader never takes another build's libraries for these.
  set_target_properties(funnel funnel_kernels PROPERTIES
    VERSION ${PROJECT_VERSION}.llvm${llvm} SOVERSION ${PROJECT_VERSION_MAJOR}.llvm${llvm})
endif()

get_property(libraries GLOBAL PROPERTY FUNNEL_LIBRARIES)
cmake_path(SET lib NORMALIZE ${home}/lib)
cmake_path(SET include NORMALIZE ${home}/include)
install(TARGETS ${libraries} EXPORT Funnel LIBRARY DESTINATION ${lib} INCLUDES DESTINATION ${include})
install(DIRECTORY runtime/include/ kernels/include/ pragmas/include/ DESTINATION ${include})
set(scripts ${home}/libexec/funnel)
install(PROGRAMS toolchain/wrapper/offload-arch DESTINATION ${scripts})
install(PROGRAMS toolchain/wrapper/repairs/clang-linker-wrapper DESTINATION ${scripts}/repairs)
install(FILES toolchain/wrapper/repairs/complex_cmath.h DESTINATION ${scripts}/repairs)
if(FUNNEL_PLUGIN)
  install(TARGETS funnel_loader funnel_passes LIBRARY DESTINATION ${lib}/funnel)
endif()

if(FUNNEL_BUILD_TOOLS)
  install(TARGETS funnel_cli funnel-selftest RUNTIME DESTINATION ${home}/bin)
  install(TARGETS funnel_old_name LIBRARY DESTINATION ${lib}/funnel)
  install(FILES toolchain/wrapper/compile-cuda.sh toolchain/wrapper/find-cuda.sh
    DESTINATION ${scripts})
  get_property(wrappers GLOBAL PROPERTY FUNNEL_WRAPPERS)
  foreach(wrapper IN LISTS wrappers)
    install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${wrapper} DESTINATION ${home}/bin)
  endforeach()
  foreach(command funnel ${wrappers})
    install(CODE "funnel_link(bin/${command}-${llvm} ${home}/bin/${command})")
  endforeach()
endif()

install(EXPORT Funnel NAMESPACE Funnel:: FILE FunnelTargets.cmake DESTINATION ${lib}/cmake/Funnel)
file(RELATIVE_PATH prefix_from_package /prefix/${lib}/cmake/Funnel /prefix)
configure_file(toolchain/cmake/FunnelConfig.cmake.in ${package}/FunnelConfig.cmake @ONLY)
write_basic_package_version_file(${package}/FunnelConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${package}/FunnelConfig.cmake ${package}/FunnelConfigVersion.cmake
  toolchain/cmake/Cuda.cmake toolchain/cmake/Offload.cmake toolchain/cmake/Toolchain.cmake
  DESTINATION ${lib}/cmake/Funnel)

list(JOIN FUNNEL_OFFLOAD_FLAGS " " offload_flags)
list(JOIN FUNNEL_NO_RESHAPE_FLAGS " " no_reshape_flags)
list(JOIN FUNNEL_PLACE_FLAGS " " place_flags)
set(plugin_flags "")
if(FUNNEL_PLUGIN)
  set(plugin_flags "${FUNNEL_ARCH_FLAG} -fpass-plugin=\${libdir}/funnel/plugin.so")
endif()
file(RELATIVE_PATH home_from_pkgconfig /prefix/lib/pkgconfig /prefix/${home})
string(REGEX REPLACE "/$" "" home_from_pkgconfig ${home_from_pkgconfig})
configure_file(toolchain/cmake/funnel.pc.in ${package}/funnel.pc @ONLY)
install(FILES ${package}/funnel.pc DESTINATION lib/pkgconfig RENAME ${FUNNEL_NAME}.pc)

if(home STREQUAL .)
  install(CODE "funnel_link(lib/pkgconfig/funnel-${llvm}.pc lib/pkgconfig/funnel.pc)")
endif()
# CMake looks in share/ after lib/, so a project without clang gets the build for 19 if it is there.
install(CODE "funnel_link(share/cmake/Funnel-${llvm} ${lib}/cmake/Funnel)")
install(CODE "funnel_for_each_home(funnel_take_plain_names)")

set(documents share/doc/${FUNNEL_NAME})
install(FILES LICENSE README.md DESTINATION ${documents})
install(DIRECTORY docs DESTINATION ${documents})
# The notices that the libraries inside Funnel's binaries ask for, where Debian provides them.
foreach(name libcli11-dev libfmt-dev liblz4-dev libzstd-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${name}/copyright DESTINATION ${documents}/third-party
    RENAME ${name} OPTIONAL)
endforeach()
