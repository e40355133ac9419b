# The folders under the prefix are fixed, since each part finds the others relative to itself.

include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/package)

get_property(libraries GLOBAL PROPERTY FUNNEL_LIBRARIES)
install(TARGETS ${libraries} EXPORT Funnel LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY runtime/include/ kernels/include/ pragmas/include/ DESTINATION include)
install(PROGRAMS toolchain/wrapper/offload-arch DESTINATION libexec/funnel)
install(PROGRAMS toolchain/wrapper/repairs/clang-linker-wrapper DESTINATION libexec/funnel/repairs)
install(FILES toolchain/wrapper/repairs/complex_cmath.h DESTINATION libexec/funnel/repairs)

install(EXPORT Funnel NAMESPACE Funnel:: FILE FunnelTargets.cmake DESTINATION lib/cmake/Funnel)
configure_file(toolchain/cmake/FunnelConfig.cmake.in ${package}/FunnelConfig.cmake @ONLY)
write_basic_package_version_file(${package}/FunnelConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${package}/FunnelConfig.cmake ${package}/FunnelConfigVersion.cmake
  toolchain/cmake/Cuda.cmake toolchain/cmake/Offload.cmake toolchain/cmake/Toolchain.cmake
  DESTINATION lib/cmake/Funnel)

list(JOIN FUNNEL_OFFLOAD_FLAGS " " offload_flags)
set(plugin_flags "")
if(FUNNEL_PLUGIN)
  set(plugin_flags "${FUNNEL_ARCH_FLAG} -fpass-plugin=\${libdir}/funnel/plugin.so")
endif()
configure_file(toolchain/cmake/funnel.pc.in ${package}/funnel.pc @ONLY)
install(FILES ${package}/funnel.pc DESTINATION lib/pkgconfig)

install(FILES LICENSE README.md DESTINATION share/doc/funnel)
install(DIRECTORY docs DESTINATION share/doc/funnel)
# The notices that the libraries inside Funnel's binaries ask for, where Debian provides them.
foreach(name libcli11-dev libfmt-dev liblz4-dev libzstd-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${name}/copyright DESTINATION share/doc/funnel/third-party
    RENAME ${name} OPTIONAL)
endforeach()
