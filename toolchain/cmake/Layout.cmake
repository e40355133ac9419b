# Where a build is installed, so that those for several LLVMs can share a prefix.
#
# Each part finds the others relative to itself, in the bin/, lib/, libexec/ and include/ of the
# build's home. The home of the build for LLVM 19 is the prefix. That of any other is a folder in it.
#   FUNNEL_NAME   names the build's home, packages and documents: funnel, or one like funnel-22.
#   FUNNEL_HOME   is the home's path under the prefix. Every DESTINATION of a part begins with it.
if(FUNNEL_LLVM_VERSION EQUAL 19)
  set(FUNNEL_NAME funnel)
  set(FUNNEL_HOME .)
else()
  set(FUNNEL_NAME funnel-${FUNNEL_LLVM_VERSION})
  set(FUNNEL_HOME lib/${FUNNEL_NAME})
endif()
