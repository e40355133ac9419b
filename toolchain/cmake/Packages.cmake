# What `cpack` makes: a tarball that works wherever it is unpacked, and a Debian package.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME ${FUNNEL_NAME})
set(CPACK_PACKAGE_FILE_NAME ${FUNNEL_NAME}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_CUSTOM_INSTALL_VARIABLES FUNNEL_IS_PACKAGED=ON)
set(CPACK_PACKAGE_CONTACT "Funnel's maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Funnel runs under stock clang ${FUNNEL_LLVM_VERSION} and libomptarget. It keeps the
dependences of target tasks on the device, and replays recurring work as
CUDA graphs. This package has its libraries, headers and commands.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# The libraries that the binaries load are worked out. The others are what the wrappers run.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only Debian's LLVM 19 can be named. Any other must be where it was when Funnel was built.
if(FUNNEL_LLVM_LIBRARY_DIR MATCHES "^/usr/lib/llvm-19/")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-19, clang-tools-19, lld-19, libomp-19-dev")
else()
  string(APPEND CPACK_PACKAGE_DESCRIPTION "\nIt needs the LLVM that has ${FUNNEL_LLVM_LIBRARY_DIR}.")
endif()
# nvcc needs g++. The toolkit itself need not come from a package.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS g++)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cuda-toolkit (>= 12), cmake (>= 3.25), pkg-config")

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/")

include(CPack)
