# funnel_compile_by_folder(TARGET...)
#
# Compiles the sources in each of a target's folders, with its subfolders, as one unit.
# The compiler and clang-tidy spend most of their time in the headers, so this is several times
# quicker. Names in anonymous namespaces must be unique within a unit. Call it in the folder that
# makes the target.
function(funnel_compile_by_folder)
  foreach(target IN LISTS ARGN)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      string(REGEX MATCH "^[^/]*/" folder ${source})
      string(MAKE_C_IDENTIFIER "in/${folder}" group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
endfunction()
